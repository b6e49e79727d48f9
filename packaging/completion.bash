# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for schedflow, which itself lists its commands, options and values.

_schedflow() { # PROGRAM WORD PREVIOUS
	local choices index

	for ((index = 2; index < COMP_CWORD; index++)); do
		[[ ${COMP_WORDS[index]} == -- ]] || continue
		# The rest is another command's line.
		! declare -F _command_offset >/dev/null ||
			_command_offset $((index + 1))
		return
	done
	if ((COMP_CWORD == 1)); then
		choices=$("$1" --complete)
	else
		choices=$("$1" --complete "${COMP_WORDS[1]}" "$3")
		[[ $choices || $2 != -* ]] ||
			choices=$("$1" --complete "${COMP_WORDS[1]}")
	fi 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
	return 0
}

# Where it offers nothing, bash completes a file's name.
complete -o default -F _schedflow schedflow
