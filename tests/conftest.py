# SPDX-License-Identifier: GPL-2.0-or-later
import pytest

from harness import Shell


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)
