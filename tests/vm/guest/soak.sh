#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# soak.sh SECONDS: both engines record every kind of target with the kernel's throttling on, while
# processes fork, a CPU goes offline and cgroups are removed. Prints a line for each recording.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

CGROUPS=/sys/fs/cgroup
AUTOMATIC=cpu-clock,task-clock,page-faults,context-switches,sched:sched_stat_runtime,kmem:kmalloc
FAST=cpu-clock:10000,task-clock:10000,page-faults:1,sched:sched_stat_runtime:1
if [ "$(uname -m)" = aarch64 ]; then
	AUTOMATIC=$AUTOMATIC,cycles
	FAST=$FAST,cycles:20000
fi

# Under KASAN and lockdep an emulated interrupt takes so long that 2,000 a second leave nothing.
MAX_RATE=2000
[ ! -e /proc/lockdep ] || MAX_RATE=250

fork_load() {
	while [ ! -e finished ]; do
		sh -c '[ -e removing ] || echo $$ >"$1/soak/busy/cgroup.procs"; faults 400' _ $CGROUPS
	done >/dev/null 2>&1
}

race_hotplug() {
	while [ ! -e finished ]; do
		echo 0 >$CPU1 && sleep 0.5 && echo 1 >$CPU1 && echo >>unplugged
		sleep 2
	done
}

# The targets end while they are being recorded, however slow the guest.
once_recording() {
	until [ -e oprofile_data/samples/current/run-000001.opmux ] || [ -e ended ]; do
		sleep 0.2
	done
	sleep 1
}

end_process() {
	until [ -e ending ]; do faults 400; done >/dev/null &
	echo $! >target
	once_recording
	: >ending
}

remove_cgroup() {
	once_recording
	: >removing
	until rmdir $CGROUPS/soak/busy; do
		echo 1 >$CGROUPS/soak/busy/cgroup.kill
		sleep 0.1
	done 2>/dev/null
	echo >>removed
}

# The kernel lowers the rate by itself, so each recording gets it anew.
throttle() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo $MAX_RATE >/proc/sys/kernel/perf_event_max_sample_rate
}

# attempt ENGINE KIND EVENTS INTERVAL: the races may make opcontrol refuse, but not die or hang.
attempt() {
	rm -f ended ending removing target
	mkdir -p $CGROUPS/soak/busy
	case $2 in
	command) set -- "$@" -- sh -c 'faults 400 & faults 400; wait' ;;
	pid)
		end_process &
		until [ -s target ]; do sleep 0.1; done
		set -- "$@" "--pid=$(cat target)"
		;;
	cgroup)
		remove_cgroup &
		set -- "$@" --cgroup=soak/busy
		;;
	system) set -- "$@" --system-wide -- sleep 2 ;;
	esac
	label="$1 $2" engine=$1 list=$3 interval=$4
	shift 4
	echo "soak: $label at interval $interval, $((end - $(date +%s))) s to go" >/dev/console
	throttle
	timeout -s KILL 300 opcontrol --engine="$engine" --counters=2 --callgraph=8 --event="$list" \
		--no-vmlinux --mux-interval="$interval" "$@" >/dev/null 2>said
	status=$?
	: >ended
	case $label in *pid | *cgroup) wait $! ;; esac
	[ $status != 0 ] || opreport --format=json >/dev/null 2>>said || status=unreadable
	echo "$label $status $(grep -c throttl said) $(grep -m 1 '^op.*: ' said)"
	rm -rf oprofile_data
}

# Cgroups get the perf_event controller only once some controller has changed hands, as under systemd.
must mount -t cgroup -o perf_event none $CGROUPS
must umount $CGROUPS
until grep -q '^perf_event.0' /proc/cgroups; do sleep 0.1; done
must mount -t cgroup2 none $CGROUPS
: >unplugged
: >removed
fork_load &
race_hotplug &
end=$(($(date +%s) + $1))
while :; do
	for settings in "$FAST 1" "$AUTOMATIC 0"; do
		for kind in command pid cgroup system; do
			for engine in driver perf; do
				# shellcheck disable=SC2086
				attempt $engine $kind $settings
			done
		done
		[ "$(date +%s)" -lt $end ] || break 2
	done
done >attempts
: >finished
wait
show attempts cat attempts
show unplugged grep -c "" unplugged
show removed grep -c "" removed
