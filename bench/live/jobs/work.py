# SPDX-License-Identifier: GPL-2.0-or-later
"""Indexes the words of a source tree, and takes the index through JSON."""

import json
from pathlib import Path

index = {str(path): path.read_text()[:3000].split() for path in sorted(Path("tree").rglob("*.c"))}
print(len(json.loads(json.dumps(index))))
