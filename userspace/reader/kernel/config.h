/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_READER_KERNEL_CONFIG_H
#define SCHEDFLOW_READER_KERNEL_CONFIG_H

enum config_answer {
	CONFIG_IS_SET,
	CONFIG_IS_UNSET,
	CONFIG_IS_UNKNOWN
};

/*
 * Whether the running kernel has @option, such as "CONFIG_KPROBES". Failing a
 * copy of its configuration, the file @evidence shows that it has.
 */
enum config_answer config_lookup(const char *option, const char *evidence);

#endif /* SCHEDFLOW_READER_KERNEL_CONFIG_H */
