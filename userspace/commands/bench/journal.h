/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What bench has changed and not yet restored, in a file that outlasts SIGKILL
 * but not a reboot. Its lock also keeps two benchmarks from running at once.
 */
#ifndef SCHEDFLOW_COMMANDS_BENCH_JOURNAL_H
#define SCHEDFLOW_COMMANDS_BENCH_JOURNAL_H

#include "commands/bench/setting.h"

/*
 * Undoes what a benchmark that was killed has left. It stays open until we end.
 * The kinds of part use the journal, so it finds them only through @kind_of.
 */
int journal_open(const struct part_kind *(*kind_of)(const char *));

/* Comes before @part changes anything. @saved is what its restore() needs. */
int journal_add(const struct part *part, const char *saved);

/* All has been restored. */
void journal_clear(void);

#endif /* SCHEDFLOW_COMMANDS_BENCH_JOURNAL_H */
