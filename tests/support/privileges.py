# SPDX-License-Identifier: GPL-2.0-or-later
"""What this machine lets the tests profile."""

import os
from pathlib import Path

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
IS_ROOT = os.geteuid() == 0
