#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# stress.sh ROUNDS: the module's whole life, racing with writes, hotplug and a killed reader.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

# Prints ALLOCATOR:NUMBER for the live objects that modules allocated. The frames of one that has
# been unloaded are bare addresses.
count_objects() {
	cat /sys/kernel/debug/slab/*/alloc_traces | awk '
		/ age=/ { objects = $1; allocator = $2; sub(/[+].*|0x.*/, "", allocator) }
		/\[oprofile\]|^[ \t]*0xffff/ { sums[allocator] += objects; objects = 0 }
		END { for (allocator in sums) print allocator ":" sums[allocator] }'
}

# Waits for what is freed only after a grace period. Shrinking empties KASAN's quarantine.
count_settled_objects() {
	echo 2 >/proc/sys/vm/drop_caches
	sleep 2
	for cache in /sys/kernel/slab/*/shrink; do
		echo 1 >"$cache"
	done
	count_objects
}

race_writes() {
	while [ ! -e finished ]; do
		for pair in 0/count=50 dump=1 1/set=3 enable=0 backtrace_depth=8 2/enabled=1 enable=1 \
			cpu_buffer_size=256 1/set=0 counters=2 counters=1; do
			[ -e $FS/0 ] && put "${pair%=*}" "${pair#*=}"
		done
		read -r _ <$FS/0/counted
		sleep 0.02
	done 2>/dev/null
}

race_hotplug() {
	while [ ! -e finished ]; do
		echo 0 >$CPU1 && echo 1 >$CPU1 && echo >>unplugged
		sleep 0.3
	done
}

# The racing writer may have started the driver, so that any write can be refused.
configure() {
	put counters 1
	for directory in 0 1 2; do
		for setting in type=1 config=2 count=20 user=1 kernel=1 enabled=1; do
			put "$directory/${setting%=*}" "${setting#*=}"
		done
	done
	put 1/count 1000000
	put 1/config 0
	# Retired instructions, where there is a PMU.
	[ "$ARCH" = x86_64 ] || put 2/event 0x08
} 2>/dev/null

round() {
	load
	configure
	exec 3<$FS/buffer
	must put enable 1
	read_buffer <&3 >/dev/null 2>>complaints &
	reader=$!
	exec 3<&-
	faults 400 >/dev/null
	[ $(($1 % 2)) = 0 ] || put enable 0
	kill -KILL $reader 2>/dev/null
	wait $reader 2>/dev/null
	must umount -l $FS
	until rmmod oprofile 2>/dev/null; do :; done
	echo >>rounds
}

ARCH=$(uname -m)
round 0
show objects.before count_settled_objects

load
configure
record count_objects
show objects.recording cat output
exec 3<&-
unload

: >rounds
race_writes &
race_hotplug &
for number in $(seq "$1"); do
	round "$number"
done
: >finished
wait
show rounds grep -c "" rounds
show unplugged grep -c "" unplugged
show complaints cat complaints
show objects.after count_settled_objects
