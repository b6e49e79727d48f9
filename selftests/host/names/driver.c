// SPDX-License-Identifier: GPL-2.0
/*
 * Names a snapshot as the recorder does, without a module. The arguments are
 * the descriptors of files 1, 2 and so on. Once it has them it writes a byte.
 * Then it reads the snapshot, and writes the place records of two intervals.
 */
#include <stdlib.h>
#include <unistd.h>

#include "reader/recording/records.h"
#include "symbols/names/namer.h"
#include "util/file.h"

int main(int argc, char **argv)
{
	struct buffer snapshot = {}, places = {};
	struct namer namer = {};
	int failed;

	for (int id = 1; id < argc; id++)
		namer_add_file(&namer, id, code_file_of(atoi(argv[id])));
	failed = write_all(STDOUT_FILENO, "", 1) ||
		 read_to_end(STDIN_FILENO, &snapshot) ||
		 records_check(&snapshot);
	for (int interval = 0; !failed && interval < 2; interval++)
		namer_name(&namer, &snapshot, interval, &places);
	failed = failed || write_all(STDOUT_FILENO, places.data, places.size);
	namer_free(&namer);
	buffer_free(&snapshot);
	buffer_free(&places);
	return failed;
}
