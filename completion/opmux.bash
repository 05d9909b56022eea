# SPDX-License-Identifier: GPL-2.0-or-later
#
# Bash completion for opmux's commands. Options and most choices come from --help and events from
# ophelp, so little here can go stale. The bash-completion package is not needed.

# Prints "OPTION LONG-NAME ARGUMENT" for each spelling of each option of the command $1.
_opmux_options() {
	local line pattern='^ {1,8}((-[^-]), )?(--[[:alnum:]-]+)(\[?=([^] ]+))?'

	while IFS= read -r line; do
		[[ $line =~ $pattern ]] || continue
		local long=${BASH_REMATCH[3]} short=${BASH_REMATCH[2]} argument=${BASH_REMATCH[5]}
		[[ ${BASH_REMATCH[4]} == \[* ]] && argument=
		printf '%s %s %s\n' "$long" "$long" "$argument"
		[[ $short ]] && printf '%s %s %s\n' "$short" "$long" "$argument"
	done < <("$1" --help 2>&1)
}

# Prints the event names, by the ophelp that lies beside the command $1.
_opmux_events() {
	local directory=${1%"${1##*/}"}

	echo default
	"${directory}ophelp" 2>/dev/null | sed -n 's/^\([^[:space:]]*\): (counter: .*/\1/p'
}

# Prints the path of each cgroup, and its name.
_opmux_cgroups() {
	local mount type

	while read -r _ mount type _; do
		[[ $type == cgroup2 ]] && find "$mount" -mindepth 1 -type d -printf '/%P\n%f\n' 2>/dev/null
	done </proc/self/mounts
}

# Offers those lines of standard input that complete the last item of the comma list $1.
_opmux_offer() {
	local item=${1##*,} candidate

	while IFS= read -r candidate; do
		[[ ${candidate,,} == "${item,,}"* ]] && COMPREPLY+=("${1%"$item"}$candidate")
	done
}

# Completes $3 as the value of the option $2 of the command $1. Fails if that takes no value.
_opmux_value() {
	local option long argument

	while read -r option long argument; do
		[[ $option == "$2" && $argument ]] || continue
		if [[ $long == --event || $long == --events || $long == --pin ]]; then
			_opmux_offer "$3" < <(_opmux_events "$1")
			compopt +o default -o nospace 2>/dev/null
		elif [[ $long == --preset ]]; then
			_opmux_offer "$3" < <(printf '%s\n' topdown overview cache branch tlb os none)
		elif [[ $argument == CGROUP ]]; then
			_opmux_offer "$3" < <(_opmux_cgroups)
			compopt +o default 2>/dev/null
		elif [[ $argument == ADAPTER ]]; then
			_opmux_offer "$3" < <(printf '%s\n' memory bus: output: direct: none)
			[[ ${COMPREPLY[0]-} == *: ]] && compopt -o nospace 2>/dev/null
		elif [[ $argument == *\|* ]]; then
			_opmux_offer "$3" <<<"${argument//|/$'\n'}"
		fi
		return 0
	done < <(_opmux_options "$1")
	return 1
}

# Completes $3 as the value of the option $2 or else as an argument of the command $1.
_opmux_word() {
	local option long argument

	if [[ $3 == -* ]]; then
		while read -r option long argument; do
			[[ $option == "$long" && $long == "$3"* ]] && COMPREPLY+=("$long${argument:+=}")
		done < <(_opmux_options "$1")
		[[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
	elif ! _opmux_value "$@" && [[ ${1##*/} == ophelp ]]; then
		_opmux_offer "$3" < <(_opmux_events "$1")
	fi
}

_opmux() {
	# Bash splits COMP_WORDS at "=" and ":", so take the words from the line itself.
	local command=${1/#\~\//$HOME/} line=${COMP_LINE:0:COMP_POINT} words
	local word=${line##*[[:space:]]}
	read -ra words <<<"${line%"$word"}"
	local previous=${words[-1]}

	COMPREPLY=()
	if [[ $previous == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
	elif [[ " ${words[*]} " == *" -- "* ]]; then
		return 0
	elif [[ $word == -*=* ]]; then
		_opmux_value "$command" "${word%%=*}" "${word#*=}"
		COMPREPLY=("${COMPREPLY[@]/#/"${word%%=*}="}")
	else
		_opmux_word "$command" "$previous" "$word"
	fi
	# Readline replaces only $2, the part after the last such character.
	COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
}

complete -o default -F _opmux opcontrol opreport opannotate ophelp operf ocount optop opserve
