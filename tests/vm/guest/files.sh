#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The files of oprofilefs: bad input, access, and the ways that a recording can end.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

# refuse GROUP FILE VALUE: shows the write, and the file before and after it.
refuse() {
	read -r before <"$FS/$2"
	show "$1:$2=$3" try_put "$2" "$3"
	read -r after <"$FS/$2"
	show "kept:$1:$2=$3" test "$before" = "$after"
}

settings() {
	contents $FS abi_version backtrace_depth buffer_size buffer_watershed counters \
		cpu_buffer_size cpu_type enable pointer_size time_slice auto_time_slice budget \
		max_sample_rate user_stack_size "$@"
}

modes() (
	cd $FS && find . -mindepth 1 -exec stat -c %n:%a {} + | cut -c3-
)

write_at_offset() (
	exec 4<>$FS/time_slice
	read -r _ <&4
	env echo 7 >&4
)

as_user() {
	as-user sh -c "$1"
}

without_capability() {
	setpriv --bounding-set=-sys_admin sh -c "$1"
}

load
show magic stat -f -c %t $FS
show modes modes
show defaults settings stats $(seq 0 31)

for pair in time_slice=0x10 backtrace_depth=010 cpu_buffer_size=1048576 counters=3 \
	5/config1=0xffffffffffffffff 7/set=31 9/type=1 9/config=2 9/event=8; do
	must put "${pair%=*}" "${pair#*=}"
done
show written settings 5 7 9
put clear_events 1
show cleared settings 5 7 9
put time_slice 1
put backtrace_depth 0
put cpu_buffer_size 8192

for pair in time_slice=abc time_slice=5x time_slice= time_slice=-1 time_slice=0 time_slice=60001 \
	time_slice=4294967297 "time_slice=$(printf %049d 2)" backtrace_depth=256 counters=33 \
	cpu_buffer_size=255 cpu_buffer_size=1048577 buffer_size=511 buffer_size=16777217 \
	buffer_watershed=x enable=yes 0/enabled=2 0/kernel=2 0/user=2 0/set=32 0/count=-1 \
	budget=99 budget=500001 0/event=x 0/type=4294967296 31/config=18446744073709551616; do
	refuse invalid "${pair%=*}" "${pair#*=}"
done
show offset write_at_offset
for file in cpu_type pointer_size abi_version 0/counted stats/multiplex_counter; do
	refuse read_only $file 5
done

events 1 "$PAGE_FAULTS count=1"
show start.no_reader try_put enable 1
for who in as_user without_capability; do
	for file in time_slice 0/count clear_events enable; do
		show "denied:$who:$file" $who "env echo 1 >$FS/$file"
	done
	show "denied:$who:buffer" $who "cat $FS/buffer"
	show "$who.dump" $who "env echo 1 >$FS/dump && cat $FS/0/count"
done

put buffer_watershed 131072
show watershed_too_large cat $FS/buffer
put buffer_watershed 32768

exec 3<$FS/buffer
show second_reader cat $FS/buffer
events 0 ''
show start.no_event try_put enable 1
event 0 'type=1 config=2'
show start.no_mode try_put enable 1
events 4 "$PAGE_FAULTS count=1"
event 4 'type=1 config=999 user=1'
show start.unknown_event try_put enable 1
show failed_start contents $FS enable last_error
exec 3<&-
put 4/enabled 0
measure after_failure faults 400

events 1 "$PAGE_FAULTS"
put time_slice 50000
exec 3<$FS/buffer
must put enable 1
show poll.idle read_buffer poll 100 <&3
(sleep 0.3 && put dump 1) &
show poll.dump read_buffer poll 20000 <&3
wait
for file in time_slice backtrace_depth buffer_size buffer_watershed cpu_buffer_size counters \
	0/enabled 0/event 0/count 0/unit_mask 0/extra 0/kernel 0/user 0/type 0/config 0/config1 \
	0/config2 31/set paces/2/enabled; do
	read -r value <$FS/$file
	refuse busy $file $((value ^ 1))
done
show busy:clear_events try_put clear_events 1
show in_use.umount umount $FS
show in_use.rmmod rmmod oprofile
exec 3<&-
put time_slice 1

events 1 "$PAGE_FAULTS count=1"
put cpu_buffer_size 256
exec 3<$FS/buffer
must put enable 1
faults 400 >/dev/null
show poll.half_full read_buffer poll 20000 <&3
read_buffer <&3 &
exec 3<&-
show reader.alive cat $FS/enable
kill -KILL $!
wait
show reader.killed contents $FS enable stats 0
faults 400 >/dev/null
show reader.later contents $FS enable stats 0

unplug_between_faults() {
	taskset -c 1 faults 1200 && echo 0 >$CPU1 && faults 1200 && echo 1 >$CPU1 &&
		taskset -c 1 faults 1200
}
events 1 "$PAGE_FAULTS count=10"
put cpu_buffer_size 8192
measure hotplug unplug_between_faults

plug_in_and_fault() {
	echo 1 >$CPU1 && taskset -c 1 faults 1200
}
echo 0 >$CPU1
measure late_cpu plug_in_and_fault

exec 3<$FS/buffer
must put enable 1
must umount -l $FS
show detached.rmmod rmmod oprofile
exec 3<&-
show closed.rmmod rmmod oprofile
