// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/names/files.h"
#include "symbols/names/folders.h"
#include "symbols/sframe/debug_frame.h"
#include "util/file.h"

#define TIME_LIMIT_S 10
#define MAX_SIZE ((size_t)MAX_PIECE_MB << 20)

/* @is_gnu is for the older way, which a "z" in the name announces. */
static bool unpack(Elf_Scn *section, const GElf_Shdr *header, bool is_gnu)
{
	GElf_Chdr packed;

	if (is_gnu)
		return (size_t)dwelf_scn_gnu_compressed_size(section) <=
			       MAX_SIZE &&
		       elf_compress_gnu(section, 0, 0) >= 0;
	return !(header->sh_flags & SHF_COMPRESSED) ||
	       (gelf_getchdr(section, &packed) && packed.ch_size <= MAX_SIZE &&
		elf_compress(section, 0, 0) >= 0);
}

static const Elf_Data *find_section(Elf *elf)
{
	Elf_Scn *plain = files_section(elf, ".debug_frame");
	Elf_Scn *section = plain ?: files_section(elf, ".zdebug_frame");
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
	    !unpack(section, &header, !plain))
		return NULL;
	return elf_getdata(section, NULL);
}

/* The reply is the section, and then its size, to show that it is whole. */
static void __attribute__((noreturn))
run_child(const struct image *image, int root, int socket)
{
	char *link = xasprintf("/proc/self/fd/%d", image->fd);
	int folders[NR_FOLDERS] = NO_FOLDERS;
	char path[PATH_MAX] = "";
	const Elf_Data *data;
	Elf *elf;

	/* A file that is cut under us is a crash, which only the parent reports. */
	close(STDERR_FILENO);
	elf = files_open_elf(image->fd);
	if (!elf || readlink(link, path, sizeof(path) - 1) < 0 ||
	    dup2(socket, STDOUT_FILENO) < 0)
		_exit(1);
	if (root >= 0)
		folders[FOLDER_ROOT] = dup2(root, STDIN_FILENO);
	/* The session has to end with the recorder, whatever becomes of us. */
	closefrom(STDERR_FILENO);
	/* A file names further files to open: use its owner's rights for that. */
	setgroups(0, NULL);
	setfsgid(image->status.st_gid);
	setfsuid(image->status.st_uid);

	data = find_section(elf) ?:
		       find_section(files_open_debug(elf, path, folders));
	_exit(!data || !data->d_buf || data->d_size > MAX_SIZE ||
	      write_all(STDOUT_FILENO, data->d_buf, data->d_size) ||
	      write_all(STDOUT_FILENO, &data->d_size, sizeof(data->d_size)));
}

/* False if the child is stuck. */
static bool receive(int socket, struct buffer *section)
{
	const struct timeval patience = { .tv_sec = TIME_LIMIT_S };
	size_t size;

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof(patience));
	if (read_to_end(socket, section))
		return false;
	if (section->size >= sizeof(size)) {
		section->size -= sizeof(size);
		memcpy(&size, section->data + section->size, sizeof(size));
		if (size == section->size)
			return true;
	}
	section->size = 0;
	return true;
}

void debug_frame_fetch(struct image *image, int root, struct buffer *section)
{
	int ends[2], pidfd;
	siginfo_t info;
	bool has_ended;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	pid = fork();
	if (!pid)
		run_child(image, root, ends[1]);
	close(ends[1]);
	/* Its pid could be reused, since the recorder reaps any child. */
	pidfd = pid < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
	has_ended = receive(ends[0], section);
	close(ends[0]);
	if (pidfd >= 0) {
		syscall(SYS_pidfd_send_signal, pidfd, SIGKILL, NULL, 0);
		waitid(P_PIDFD, pidfd, &info,
		       WEXITED | (has_ended ? 0 : WNOHANG));
		close(pidfd);
	}
	if (!has_ended)
		buffer_free(section);
	if (section->size)
		image->checksum = crc32(image->checksum, (void *)section->data,
					section->size);
}
