// SPDX-License-Identifier: GPL-2.0
/* Each parse_*() returns what follows that which it took, or NULL. */
#include "task/rules.h"

#define MOST_DIGITS 9

static const char *parse_word(const char *text, const char *ends, char *word,
			      size_t size)
{
	size_t len = strcspn(text, ends);

	if (!len || len >= size)
		return NULL;
	memcpy(word, text, len);
	word[len] = '\0';
	return text + len;
}

static const char *parse_number(const char *text, u32 *number)
{
	size_t len = strspn(text, "0123456789");

	if (!len || len > MOST_DIGITS)
		return NULL;
	for (*number = 0; len--; text++)
		*number = *number * 10 + *text - '0';
	return text;
}

static const char *parse_range(const char *text, struct sf_range *range)
{
	if (range->is_set)
		return NULL;
	range->is_set = true;
	text = parse_number(text, &range->least);
	range->most = range->least;
	if (text && *text == '-')
		text = parse_number(text + 1, &range->most);
	if (text && *text == '/') {
		text = parse_number(text + 1, &range->period);
		if (range->most >= range->period)
			return NULL;
	}
	return range->least <= range->most ? text : NULL;
}

static const char *parse_fact(const char *text, struct sf_role_rule *rule)
{
	static const char *const prefixes[SF_NR_BIRTH_FACTS] = {
		[SF_BIRTH_DEPTH] = "depth=",
		[SF_BIRTH_CHILD] = "child=",
		[SF_BIRTH_TID] = "tid=",
	};
	int i;

	for (i = 0; i < SF_NR_BIRTH_FACTS; i++)
		if (!strncasecmp(text, prefixes[i], strlen(prefixes[i])))
			return parse_range(text + strlen(prefixes[i]),
					   &rule->ranges[i]);
	return NULL;
}

static const char *parse_rule(const char *text, struct sf_role_rule *rule)
{
	text = parse_word(text, "=,@", rule->role, sizeof(rule->role));
	if (!text || *text != '=')
		return NULL;
	/* An = in the name is rather a second rule that lacks its comma. */
	text = parse_word(text + 1, "=,@", rule->name, sizeof(rule->name));
	/* No task's name is that long. */
	if (text && strlen(rule->name) == SF_RULE_NAME_SIZE - 1 &&
	    text[-1] != '*')
		return NULL;
	while (text && *text == '@')
		text = parse_fact(text + 1, rule);
	return text;
}

#define MARKS ",=@"

void sf_rules_tidy(char *text)
{
	const char *in = text;
	char *out = text;

	while (*in) {
		size_t blanks = strspn(in, " \t\r\n");

		if (!blanks) {
			*out++ = *in++;
			continue;
		}
		if (out == text || strchr(MARKS, out[-1]) ||
		    strchr(MARKS, in[blanks])) {
			/* They only pad a mark, or an end. */
		} else if (strcspn(in, "\r\n") < blanks) {
			*out++ = ',';
		} else {
			memmove(out, in, blanks);
			out += blanks;
		}
		in += blanks;
	}
	*out = '\0';
}

bool sf_rules_parse(struct sf_rules *rules, const char *text)
{
	memset(rules, 0, sizeof(*rules));
	while (*text && rules->count < SF_MAX_RULES) {
		text = parse_rule(text, &rules->items[rules->count++]);
		if (!text || (*text && *text++ != ','))
			return false;
	}
	return !*text;
}

static bool is_within(const struct sf_range *range, u32 fact)
{
	if (!range->is_set)
		return true;
	if (fact == SF_BIRTH_UNKNOWN)
		return false;
	if (range->period)
		fact %= range->period;
	return fact >= range->least && fact <= range->most;
}

static bool fits(const struct sf_role_rule *rule, const char *name,
		 const u32 *facts)
{
	size_t last = strlen(rule->name) - 1;
	int i;

	for (i = 0; i < SF_NR_BIRTH_FACTS; i++)
		if (!is_within(&rule->ranges[i], facts[i]))
			return false;
	if (rule->name[last] == '*')
		return !strncmp(name, rule->name, last);
	return !strcmp(name, rule->name);
}

const char *sf_rules_apply(const struct sf_rules *rules, const char *name,
			   const u32 facts[SF_NR_BIRTH_FACTS])
{
	u32 i;

	for (i = 0; i < rules->count; i++)
		if (fits(&rules->items[i], name, facts))
			return rules->items[i].role;
	return NULL;
}
