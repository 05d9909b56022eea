/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The list of events, in ophelp's layout. */
#pragma once

#include "libop/events/catalogue.h"
#include "libop/events/machine.h"

#include <stdio.h>

void event_listing_print(FILE *out, op_catalogue *catalogue, const struct op_machine *machine);
