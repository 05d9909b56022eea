/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --status says of the settings: lines as OProfile had them, or JSON. */
#pragma once

#include "opcontrol/settings/settings.h"

#include <jansson.h>

/* @engine is the one in use, or NULL if there is no daemon. */
char *daemon_status_describe(const struct settings *settings, const char *engine);

/* A member for each stored setting, named after its option; null for the default. */
json_t *daemon_status_settings(const struct settings *settings, const char *engine);

/* Any bytes, made printable; null for NULL. */
json_t *daemon_status_text(const char *text);
