// SPDX-License-Identifier: GPL-2.0
/* Assigns each argument in turn, and prints the outcome and all the options. */
#include "host.h"

int main(int argc, char **argv)
{
	struct sf_options options;
	char value[SF_VALUE_SIZE];
	enum sf_option_id id;

	sf_options_init(&options);
	while (*++argv) {
		struct sf_error error = {};

		printf("[%d", sf_option_assign(&options, *argv, &error));
		print_text(error.text);
		for (id = 0; id < SF_NR_OPTIONS; id++) {
			sf_option_show(&options, id, value);
			print_text(sf_option_name(id));
			print_text(value);
		}
		puts("]");
	}
	return 0;
}
