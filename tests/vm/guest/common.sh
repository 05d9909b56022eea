# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh disable=SC2034
# The guest scripts only act and show what happened; the tests beside guests.py judge it.
set -u

FS=/dev/oprofile
CPU1=/sys/devices/system/cpu/cpu1/online
CPU_CLOCK='type=1 config=0 kernel=1 user=1'
PAGE_FAULTS='type=1 config=2 user=1'
# Two sets of four: dd keeps the first busy, and leaves the second idle.
HOT_AND_QUIET=$(printf 'trace.%s,' syscalls.sys_enter_read syscalls.sys_enter_write \
	raw_syscalls.sys_enter raw_syscalls.sys_exit syscalls.sys_enter_sync \
	syscalls.sys_enter_mount syscalls.sys_enter_chroot)major-faults
export OPROFILE_STATE_DIR="$PWD/state"

# show LABEL COMMAND...: prints the command's output and status.
show() {
	echo "@@ $1"
	shift
	"$@" 2>&1
	printf '\n@@=%d\n' $?
}

# must COMMAND...: a step without which the rest would mean nothing.
must() {
	"$@" || {
		echo "failed: $*"
		cat $FS/last_error
		exit 1
	}
}

load() {
	must modprobe oprofile
	mkdir -p $FS
	must mount -t oprofilefs nodev $FS
}

unload() {
	must umount $FS
	must rmmod oprofile
}

put() {
	echo "$2" >"$FS/$1"
}

# Unlike the shell's own echo, the program names the error.
try_put() {
	env echo "$2" >"$FS/$1"
}

# contents DIRECTORY FILE...: prints NAME:LINE for each.
contents() (
	cd "$1" && shift && grep -r -H '' "$@" | sed 's,^\./,,'
)

# event DIRECTORY 'FILE=VALUE...'
event() {
	for setting in $2 enabled=1; do
		must put "$1/${setting%=*}" "${setting#*=}"
	done
}

# events NUMBER 'FILE=VALUE...': that many alike, and no others.
events() {
	must put clear_events 1
	for directory in $(seq 0 $(($1 - 1))); do
		event "$directory" "$2"
	done
}

# repeat NUMBER TEXT: a list for --event.
repeat() {
	seq "$1" | awk -v text="$2" '{ printf "%s%s", (NR > 1 ? "," : ""), text }'
}

totals() {
	for directory in $(seq 0 31); do
		read -r enabled <"$FS/$directory/enabled"
		[ "$enabled" = 1 ] || continue
		read -r counted <"$FS/$directory/counted"
		read -r running <"$FS/$directory/time_running"
		read -r total <"$FS/$directory/time_total"
		echo "$directory $counted $running $total"
	done
}

# Leaves the buffer open on descriptor 3.
record() {
	exec 3<$FS/buffer
	must put enable 1
	must "$@" >output 3<&-
	must put enable 0
}

# measure LABEL COMMAND...: nothing reads the buffer until the command has ended.
measure() {
	label=$1
	shift
	record "$@"
	show "$label.totals" totals
	show "$label.stats" contents $FS/stats .
	show "$label.records" read_buffer <&3
	exec 3<&-
}

# profile LABEL OPCONTROL_ARGUMENT...
profile() {
	label=$1
	shift
	show "$label.opcontrol" opcontrol "$@"
	show "$label" report -l
	rm -rf oprofile_data
}

# profile_alone MILLISECONDS LABEL EVENTS COMMAND...: with $COUNTERS counters, if that is set.
# The daemon counts the whole system, to which opcontrol would add 3% of unknown size. So --reset
# drops the daemon's start, and the daemon is frozen from then until the counting has stopped.
profile_alone() {
	interval=$1 label=$2 list=$3
	shift 3
	must opcontrol --engine=driver --session-dir="$PWD/daemon" --mux-interval="$interval" \
		--event="$list" ${COUNTERS:+"--counters=$COUNTERS"} --cpu-buffer-size=65536 --start \
		>/dev/null
	must opcontrol --dump
	must opcontrol --reset >/dev/null
	read -r daemon <daemon/lock
	must kill -STOP "$daemon"
	must "$@"
	must put enable 0
	must kill -CONT "$daemon"
	must opcontrol --shutdown >/dev/null
	show "$label" report -l --session-dir=daemon
}

report() {
	opreport --format=json "$@" 2>errors || ! cat errors
}

# The most samples a second before the kernel throttles an event.
limit_sample_rate() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
}

limit_sample_rate 1000000
