/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OProfile's actions, from --init to --deinit, with their messages. */
#pragma once

#include "opcontrol/cli/options.h"

bool daemon_act(const struct options *options, GError **error);
