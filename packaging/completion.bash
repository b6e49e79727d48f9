# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for schedflow. Commands and options are read from its own help.

_schedflow_offer() { # WORD CHOICES
	mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

_schedflow_commands() { # PROGRAM
	"$1" --help | sed -n '/^$/,/schedflow help/s/^  \([a-z]*\)  *[a-z].*/\1/p'
}

_schedflow_options() { # PROGRAM COMMAND
	"$1" help "$2" 2>/dev/null |
		sed -n '/^Example/q; s/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p' | sort -u
	case $2 in
	bench) echo --under && _schedflow_options "$1" record ;;
	compare) echo --vs ;;
	esac
	echo --help
}

_schedflow_values() { # OPTION
	case $1 in
	--better) echo higher lower ;;
	--counters) echo basic topdown memory ;;
	--format) echo folded perfetto dot csv ;;
	--group) echo folded name process thread cgroup ;;
	--kind) echo cpu sleep wakeup preempt yield waker event ;;
	--measure) echo mean p99 tail elapsed metric total_delay delay wakeup switches ;;
	--policy) echo other batch idle ext fifo rr ;;
	--table)
		echo roles edges culprits flows hops intervals migrations \
			cpu_pairs preemptions wasted
		;;
	--unit) echo ns us ms s ops/s ;;
	--under) echo default policy: features: slice: scx: loader: commands: ;;
	esac
}

_schedflow() { # PROGRAM WORD PREVIOUS
	local values index

	for ((index = 2; index < COMP_CWORD; index++)); do
		[[ ${COMP_WORDS[index]} == -- ]] || continue
		# The rest is another command's line.
		! declare -F _command_offset >/dev/null ||
			_command_offset $((index + 1))
		return
	done
	values=$(_schedflow_values "$3")
	if ((COMP_CWORD == 1)); then
		_schedflow_offer "$2" "$(_schedflow_commands "$1") help --help --version"
	elif [[ ${COMP_WORDS[1]} == help ]]; then
		_schedflow_offer "$2" "$(_schedflow_commands "$1")"
	elif [[ $values ]]; then
		_schedflow_offer "$2" "$values"
		[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
	elif [[ $2 == -* ]]; then
		_schedflow_offer "$2" "$(_schedflow_options "$1" "${COMP_WORDS[1]}")"
	fi
	return 0
}

# Where it offers nothing, bash completes a file's name.
complete -o default -F _schedflow schedflow
