/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the driver what a recording wants. */
#pragma once

#include "opcontrol/engine/engine.h"

/* Whether this is work that the driver can do at all. Touches nothing. */
bool driver_config_check(const struct engine_job *job, GError **error);

/* To be written before the buffer is opened. */
bool driver_config_write_sizes(const struct engine_job *job, GError **error);

/* It lasts while the buffer is open. The descendants of running processes join @followed. */
bool driver_config_write_target(const struct target *target, GHashTable *followed, GError **error);

/* Replaces all other settings, and enables the directories of @events. */
bool driver_config_write(const struct engine_job *job, uint32_t events, GError **error);
