// SPDX-License-Identifier: GPL-2.0
/*
 * Writes each line to the control file's parser. A refusal changes nothing and
 * is printable. What is accepted is shown in a form that means the same.
 */
#include "options.h"

static void check_shown(const struct sf_options *options)
{
	char value[SF_VALUE_SIZE], again[SF_VALUE_SIZE];
	struct sf_options copy;
	struct sf_error error;
	enum sf_option_id id;

	sf_options_init(&copy);
	for (id = 0; id < SF_NR_OPTIONS; id++) {
		sf_option_show(options, id, value);
		assert(!sf_option_set(&copy, id, value, &error));
		sf_option_show(&copy, id, again);
		assert(!strcmp(value, again));
	}
	assert(!memcmp(&copy.engine, &options->engine,
		       offsetof(struct sf_engine_config, from)));
}

static void check_rules(const char *text)
{
	u32 facts[SF_NR_BIRTH_FACTS] = { 1, 2, 3 };
	struct sf_rules rules;

	assert(sf_rules_parse(&rules, text));
	sf_rules_apply(&rules, "a", facts);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text, *line;
	struct sf_options options, before;
	struct sf_error error;

	sf_options_init(&options);
	while ((line = strsep(&rest, "\n"))) {
		memcpy(&before, &options, sizeof(before));
		if (sf_option_assign(&options, line, &error)) {
			assert(!memcmp(&before, &options, sizeof(before)));
			for (line = error.text; *line; line++)
				assert(*line >= ' ' && *line <= '~');
			puts("refused");
		} else {
			check_shown(&options);
			check_rules(options.roles);
			puts("accepted");
		}
	}
	free(text);
	return 0;
}
