#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The driver's copies of user stacks.
# shellcheck source=tests/vm/guest/common.sh
. ./common.sh

# copy SIZE: an empty size leaves the file alone.
copy() {
	exec 3<$FS/buffer
	[ -z "$1" ] || must put user_stack_size "$1"
	must put enable 1
	show "truth.$1" nested 3<&-
	show "busy.$1" try_put user_stack_size 8
	must put enable 0
	show "samples.$1" read_buffer samples <&3
	exec 3<&-
}

load
show closed try_put user_stack_size 512
exec 3<$FS/buffer
show unaligned try_put user_stack_size 100
show too_large try_put user_stack_size 61448
must put user_stack_size 8192
show short_read dd bs=8192 count=1 <&3
exec 3<&-
put cpu_buffer_size 256
exec 3<$FS/buffer
show no_room try_put user_stack_size 16384
exec 3<&-

# The copies wrap around the end of this buffer many times.
put cpu_buffer_size 1024
events 1 "$PAGE_FAULTS count=20"
exec 3<$FS/buffer
must put user_stack_size 1024
read_buffer <&3 >wrapped &
must put enable 1
for _ in 1 2 3 4 5 6 7 8; do
	must faults 1200 >/dev/null 3<&-
done
must put enable 0
wait
exec 3<&-
show wrapped cat wrapped

put cpu_buffer_size 65536
events 1 "$CPU_CLOCK count=1999000"
put backtrace_depth 32
copy 512
copy 61440
copy ''

show frameless.truth sh -c \
	'opcontrol --engine=driver --callgraph=64 --event=page-faults:1:0:0:1 -- backtraces 2>said'
show frameless sh -c 'opreport --format=folded 2>said'
unload
