/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the driver what a recording wants. */
#pragma once

#include "opcontrol/record/recorder.h"

/* Whether this is work that the driver can do at all. Touches nothing. */
bool driver_config_check(const struct recording *recording, GError **error);

/* To be written before the buffer is opened. */
bool driver_config_write_sizes(const struct recording *recording, GError **error);

/* Replaces all other settings, and enables the directories of @events. */
bool driver_config_write(const struct recording *recording, uint32_t events, GError **error);
