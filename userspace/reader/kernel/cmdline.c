// SPDX-License-Identifier: GPL-2.0
/*
 * A command line can hold passwords, keys and addresses under any name. So a
 * value is kept only if its parameter is known to bear on timing.
 */
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "reader/kernel/cmdline.h"
#include "util/memory.h"

#define HARMLESS                                                              \
	"@(*_pstate|amd_iommu|audit|cgroup_disable|clocksource|cpufreq.*|"    \
	"cpuidle.*|default_hugepagesz|gather_data_sampling|highres|"          \
	"hugepages|hugepagesz|idle|init_on_alloc|init_on_free|intel_idle.*|"  \
	"intel_iommu|iommu|iommu.*|irqaffinity|isolcpus|kpti|l1tf|maxcpus|"   \
	"mds|mem|mitigations|nmi_watchdog|nohz|nohz_full|nosmt|nr_cpus|numa|" \
	"numa_balancing|preempt|processor.*|psi|pti|rcu_nocbs|rcupdate.*|"    \
	"rcutree.*|retbleed|sched_*|schedstats|skew_tick|spec_*|spectre_*|"   \
	"sysctl.kernel.sched_*|transparent_hugepage|tsc|tsx|workqueue.*)"

/* A longer word, or one with other letters, is more likely a key than a flag. */
#define LONGEST_NAME 40
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"

static size_t length_of_word(const char *word)
{
	bool is_quoted = false;
	size_t length;

	for (length = 0; word[length] && (is_quoted || word[length] != ' ');
	     length++)
		is_quoted ^= word[length] == '"';
	return length;
}

static void append_word(struct buffer *text, const char *word, size_t length)
{
	size_t name_length = strcspn(word, "= ");
	char *name = xasprintf("%.*s", (int)name_length, word);
	bool has_value = word[name_length] == '=';

	buffer_printf(text, "%s", text->size ? " " : "");
	if (name_length > LONGEST_NAME ||
	    (!has_value && strspn(name, NAME_LETTERS) < length))
		buffer_printf(text, "...");
	else if (has_value && fnmatch(HARMLESS, name, FNM_EXTMATCH))
		buffer_printf(text, "%s=...", name);
	else
		buffer_append(text, word, length);
	free(name);
}

char *cmdline_without_secrets(const char *line)
{
	struct buffer text = {};
	size_t length;

	buffer_extend(&text, 0);
	for (; *(line += strspn(line, " ")); line += length) {
		length = length_of_word(line);
		/* The rest is init's. */
		if (length == 2 && !strncmp(line, "--", 2))
			break;
		append_word(&text, line, length);
	}
	return text.data;
}
