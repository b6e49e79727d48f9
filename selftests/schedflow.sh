#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The kselftest, as installed. It loads the module into the running kernel, and
# takes CPUs offline, so it is for test machines. Its arguments pick tests.

KSFT_SKIP=4

skip() {
	echo "1..0 # SKIP $1"
	exit $KSFT_SKIP
}

here=$(cd "$(dirname "$0")" && pwd)
[ -d "$here/bin" ] || skip "not installed; in a checkout, use 'make test'"
[ "$(id -u)" = 0 ] || skip "needs root"
[ "$(nproc)" -ge 2 ] || skip "needs 2 CPUs"
for tool in python3 hackbench; do
	command -v $tool >/dev/null || skip "needs $tool"
done

export SCHEDFLOW_BIN="$here/bin" PATH="$here/bin:$PATH:/usr/sbin:/sbin"
export SCHEDFLOW_VM_KERNEL="${SCHEDFLOW_VM_KERNEL:-installed}"
# The other tests check times, which takes a clock that counts instructions.
exec python3 -B "$here/guest/run.py" --guest parallel "$@"
