# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Where things are, and the rest of this directory.

VM=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
ROOT=${VM%/tests/vm}
BUILD=$(cd "$ROOT" && realpath -m "${OPMUX_BUILD:-build}")
PATH=$PATH:/usr/sbin:/sbin

. "$ROOT/scripts/packages.sh"
# shellcheck source=tests/vm/lib/cache.sh
. "$VM/lib/cache.sh"
# shellcheck source=tests/vm/lib/debian.sh
. "$VM/lib/debian.sh"
# shellcheck source=tests/vm/lib/kernel.sh
. "$VM/lib/kernel.sh"
# shellcheck source=tests/vm/lib/userland.sh
. "$VM/lib/userland.sh"
# shellcheck source=tests/vm/lib/checkout.sh
. "$VM/lib/checkout.sh"
