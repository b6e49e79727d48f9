// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/sframe/elf32.h"
#include "symbols/sframe/image.h"
#include "util/file.h"
#include "util/message.h"

#define MAX_SEGMENTS 128
#define MAX_DYNAMIC_ENTRIES 1024

int open_regular(const char *path)
{
	int place = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char *link;
	int fd;

	if (place < 0)
		return fail("cannot open it: %m");
	if (fstat(place, &status) || !S_ISREG(status.st_mode)) {
		close(place);
		errno = ENODATA;
		return fail("not a regular file; name a program or a library");
	}
	link = xasprintf("/proc/self/fd/%d", place);
	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		set_error("cannot open it: %m%s",
			  errno == ENOENT ? "; mount /proc" : "");
	free(link);
	close(place);
	return fd;
}

int open_vdso(void)
{
	const Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	int fd;

	errno = ENODATA;
	if (!header)
		return fail("this kernel maps no vDSO");
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd < 0)
		return fail("cannot copy the vDSO: %m");
	/* The section headers come last. */
	if (!write_all(fd, header,
		       header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)))
		return fd;
	set_error("cannot copy the vDSO: %m");
	close(fd);
	return -1;
}

static bool holds(const struct image *image, Elf64_Off offset, size_t size)
{
	size_t file_size = image->status.st_size;

	return offset <= file_size && size <= file_size - offset;
}

static int cut_short(void)
{
	errno = EINVAL;
	return fail("the file is cut short or damaged; get a whole copy");
}

static int read_exactly(int fd, char *to, size_t size, Elf64_Off offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(
			fd, to + done, size - done, (off_t)(offset + done)));

		if (got < 0)
			return fail("cannot read it: %m");
		if (!got)
			return cut_short();
		done += got;
	}
	return 0;
}

void *image_read(struct image *image, Elf64_Off offset, size_t size)
{
	char *piece;

	if (!holds(image, offset, size)) {
		cut_short();
		return NULL;
	}
	if (size > (size_t)MAX_PIECE_MB << 20) {
		errno = EFBIG;
		set_error(
			"it has a section of more than %d MiB; build it with -Wa,--gsframe instead",
			MAX_PIECE_MB);
		return NULL;
	}
	piece = must_have(malloc(size + 1));
	piece[size] = '\0';
	if (read_exactly(image->fd, piece, size, offset)) {
		free(piece);
		return NULL;
	}
	image->checksum = crc32(image->checksum, (void *)piece, size);
	return piece;
}

static size_t entry_size(const struct image *image, Elf_Type type)
{
	elf_version(EV_CURRENT);
	return (image->is_32_bit ? elf32_fsize : elf64_fsize)(type, 1,
							      EV_CURRENT);
}

/* The result has the 64-bit types, whatever the file has. */
static void *read_array(struct image *image, Elf64_Off offset, Elf_Type type,
			size_t count)
{
	Elf_Data data = { .d_type = type, .d_version = EV_CURRENT };

	data.d_size = count * entry_size(image, type);
	data.d_buf = image_read(image, offset, data.d_size);
	if (data.d_buf && image->is_32_bit)
		return widen_elf32(data.d_buf, type, count);
	if (data.d_buf)
		elf64_xlatetom(&data, &data, ELFDATA2LSB);
	return data.d_buf;
}

static bool is_known_machine(const struct image *image)
{
	const Elf64_Ehdr *header = &image->header;

	if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_ident[EI_CLASS] !=
		    (image->is_32_bit ? ELFCLASS32 : ELFCLASS64))
		return false;
	if (image->is_32_bit)
		return header->e_machine == EM_386;
	return header->e_machine == EM_X86_64 ||
	       header->e_machine == EM_AARCH64;
}

static int read_header(struct image *image)
{
	const Elf64_Ehdr *header = &image->header;

	if (fstat(image->fd, &image->status))
		return fail("cannot read it: %m");
	if (holds(image, 0, sizeof(*header))) {
		Elf64_Ehdr *copy = read_array(image, 0, ELF_T_EHDR, 1);

		if (copy && copy->e_ident[EI_CLASS] == ELFCLASS32) {
			free(copy);
			image->is_32_bit = true;
			copy = read_array(image, 0, ELF_T_EHDR, 1);
		}
		if (!copy)
			return -1;
		image->header = *copy;
		free(copy);
	}
	errno = ENODATA;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return fail("not an ELF file; name a program or a library");
	if (!is_known_machine(image))
		return fail(
			"only x86-64, i386 and arm64 files can be converted");
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return fail("not a linked file; name a program or a library");
	if (header->e_phentsize != entry_size(image, ELF_T_PHDR) ||
	    header->e_phnum > MAX_SEGMENTS)
		return cut_short();
	return 0;
}

static int read_segments(struct image *image)
{
	image->segments = read_array(image, image->header.e_phoff, ELF_T_PHDR,
				     image->header.e_phnum);
	if (!image->segments)
		return -1;
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_filesz &&
		    !holds(image, segment->p_offset, segment->p_filesz))
			return cut_short();
	}
	return 0;
}

/* A program runs without sections, so bad ones count as none. */
static void read_sections(struct image *image)
{
	const Elf64_Ehdr *header = &image->header;
	const Elf64_Shdr *names;

	if (header->e_shentsize != entry_size(image, ELF_T_SHDR) ||
	    header->e_shstrndx >= header->e_shnum)
		return;
	image->sections =
		read_array(image, header->e_shoff, ELF_T_SHDR, header->e_shnum);
	if (!image->sections)
		return;
	names = &image->sections[header->e_shstrndx];
	image->section_names =
		image_read(image, names->sh_offset, names->sh_size);
	if (!image->section_names)
		return;
	image->section_names_size = names->sh_size;
	image->nr_sections = header->e_shnum;
}

static void read_dynamic(struct image *image)
{
	const Elf64_Phdr *segment = image_segment(image, PT_DYNAMIC);
	size_t count;

	if (!segment)
		return;
	count = MIN(segment->p_filesz / entry_size(image, ELF_T_DYN),
		    MAX_DYNAMIC_ENTRIES);
	image->dynamic = read_array(image, segment->p_offset, ELF_T_DYN, count);
	while (image->dynamic && image->nr_dynamic < count &&
	       image->dynamic[image->nr_dynamic].d_tag != DT_NULL)
		image->nr_dynamic++;
}

int image_open(struct image *image, int fd)
{
	*image = (struct image){ .fd = fd };
	if (read_header(image) || read_segments(image)) {
		image_close(image);
		return -1;
	}
	read_sections(image);
	read_dynamic(image);
	return 0;
}

Elf64_Half peek_machine(int fd)
{
	struct image image = { .fd = fd };

	return read_header(&image) ? EM_NONE : image.header.e_machine;
}

void image_close(struct image *image)
{
	free(image->segments);
	free(image->sections);
	free(image->section_names);
	free(image->dynamic);
}

bool image_has_changed(const struct image *image)
{
	const struct stat *then = &image->status;
	struct stat now;

	return fstat(image->fd, &now) || now.st_size != then->st_size ||
	       now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

const Elf64_Phdr *image_segment(const struct image *image, Elf64_Word type)
{
	for (size_t i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}

const Elf64_Phdr *image_segment_at(const struct image *image,
				   Elf64_Addr address)
{
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

const Elf64_Shdr *image_section(const struct image *image, const char *name)
{
	for (size_t i = 0; i < image->nr_sections; i++) {
		const Elf64_Shdr *section = &image->sections[i];

		if (section->sh_type != SHT_NOBITS && section->sh_size &&
		    section->sh_name < image->section_names_size &&
		    !strcmp(image->section_names + section->sh_name, name))
			return section;
	}
	return NULL;
}

static size_t find_dynamic(const struct image *image, Elf64_Sxword tag)
{
	size_t index = 0;

	while (index < image->nr_dynamic && image->dynamic[index].d_tag != tag)
		index++;
	return index;
}

bool image_has_dynamic(const struct image *image, Elf64_Sxword tag)
{
	return find_dynamic(image, tag) < image->nr_dynamic;
}

char *image_dynamic_text(struct image *image, size_t index)
{
	size_t strings = find_dynamic(image, DT_STRTAB);
	const Elf64_Phdr *segment;
	Elf64_Addr address;

	if (index >= image->nr_dynamic || strings >= image->nr_dynamic)
		return NULL;
	address = image->dynamic[strings].d_un.d_ptr +
		  image->dynamic[index].d_un.d_val;
	segment = image_segment_at(image, address);
	if (!segment)
		return NULL;
	return image_read(image, segment_offset(segment, address),
			  MIN(segment_rest(segment, address), PATH_MAX));
}

char *image_find_dynamic_text(struct image *image, Elf64_Sxword tag)
{
	return image_dynamic_text(image, find_dynamic(image, tag));
}
