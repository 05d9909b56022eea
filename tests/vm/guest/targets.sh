#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver follows a command, a process or a cgroup, on two CPUs and beside a faulting neighbour.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

FAULTS=--event=page-faults:1:0:0:1
GROUPS_AT=/sys/fs/cgroup
FAMILY='taskset -c 0 faults 1200 & taskset -c 1 faults 1200; wait'

# follow LABEL FILE VALUE COMMAND...
follow() {
	label=$1
	exec 3<$FS/buffer
	must put "$2" "$3"
	shift 3
	must put enable 1
	must "$@" >/dev/null 3<&-
	must put enable 0
	show "$label.totals" totals
	show "$label.stats" contents $FS/stats .
	show "$label.records" read_buffer gaps <&3
	exec 3<&-
}

# Starts a shell that runs its argument once release is called.
hold() {
	sh -c "echo >ready; read -r _ <go; $1" >/dev/null &
	held=$!
	read -r _ <ready
	sleep 0.2
}

release() {
	echo >go
	wait $held
}

load
mkfifo ready go
grep -q cgroup2 /proc/mounts || must mount -t cgroup2 none $GROUPS_AT
must mkdir -p $GROUPS_AT/outer/inner

show closed try_put follow_process $$
exec 3<$FS/buffer
show no_process try_put follow_process 4000000
show no_cgroup try_put follow_cgroup 3
show stranger as-user sh -c "env echo $$ >$FS/follow_process"
exec 3<&-

events 2 "$PAGE_FAULTS"
put counters 1
measure idle.automatic sleep 1
put time_slice 2
measure idle.given sleep 1
put auto_time_slice 1

sh -c 'while [ ! -e enough ]; do faults 2000; done' >/dev/null &
neighbour=$!

events 1 "$PAGE_FAULTS count=1"
hold "$FAMILY"
follow process follow_process $held release
hold 'faults 4000; exec faults 1200'
follow command follow_command $held release
hold "faults 4000; echo 0 >$GROUPS_AT/outer/inner/cgroup.procs; $FAMILY"
follow cgroup follow_cgroup 4 release 4<$GROUPS_AT/outer

events 2 "$CPU_CLOCK count=1000000"
put counters 1
hold true
follow absent follow_process $held sleep 1
release

profile family $FAULTS -- sh -c "$FAMILY"
profile container $FAULTS --cgroup=outer -- \
	sh -c "faults 4000; echo 0 >$GROUPS_AT/outer/inner/cgroup.procs; $FAMILY"
profile rotated --counters=1 --event="$(repeat 3 page-faults)" -- \
	sh -c 'taskset -c 0 faults 60000 & taskset -c 1 faults 60000; wait'
cp "$(command -v faults)" privileged
chown 1 privileged
chmod 4755 privileged
profile set_user_id $FAULTS -- sh -c './privileged 1200; true'
touch enough
wait $neighbour

# The faults are those of a child that is there before the recording.
hold '(echo >ready; read -r _ <go; exec faults 1200); true'
echo >go
read -r _ <ready
(until [ "$(cat $FS/enable)" = 1 ]; do sleep 0.1; done; sleep 1; echo >go) &
profile attached $FAULTS --pid=$held
wait

exec 3<$FS/buffer
profile taken $FAULTS -- faults 1200 3<&-
exec 3<&-
rmdir $GROUPS_AT/outer/inner $GROUPS_AT/outer
unload
