/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of opreport's options go together. */
#pragma once

#include "opreport/cli/report.h"

/* Refuses an option that the chosen report and format would have to ignore. */
bool option_rules_check(const struct report_request *request, GError **error);
