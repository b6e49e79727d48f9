# SPDX-License-Identifier: GPL-2.0
"""Build for a kernel, boot it in QEMU and run a command there."""
