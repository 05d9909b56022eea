/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the values of opreport's and opannotate's options. */
#pragma once

#include "opreport/model/view.h"

bool option_set_threshold(double *threshold, const char *text, GError **error);
bool option_set_fail_over(double *percent, const char *text, GError **error);
bool option_set_max_series(unsigned int *max_series, const char *text, GError **error);
bool option_set_step(uint64_t *step_ns, const char *text, GError **error);
bool option_set_group_by(unsigned int *by, const char *text, GError **error);
bool option_set_demangling(enum demangling *demangling, const char *text, GError **error);

/* Refuses a second, different path for the same @option. */
bool option_set_path(char **path, const char *option, const char *text, GError **error);

/* These add to what earlier options gave. */
bool option_add_dir(GPtrArray **dirs, const char *path, GError **error);
bool option_add_metric(char **metrics, const char *text, GError **error);
bool option_add_merges(unsigned int *merge, const char *list, GError **error);
bool option_add_sort_keys(struct row_order *order, const char *list, GError **error);
