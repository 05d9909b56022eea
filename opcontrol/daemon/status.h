/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of "opcontrol --status" after the first. Scripts parse them. */
#pragma once

#include "opcontrol/settings/settings.h"

/* @engine is the one in use, or NULL if there is no daemon. */
char *daemon_status_describe(const struct settings *settings, const char *engine);
