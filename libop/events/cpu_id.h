/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPU ids in perf's form: GenuineIntel-6-8F-8, AuthenticAMD-25-11-1, or Arm's MIDR in hexadecimal.
 */
#pragma once

#include "libop/base/error.h"

/* Of the machine whose proc/ and sys/ are under @root, by one of its CPUs. Interned; "" if unknown.
 */
const char *op_cpu_id_read(const char *root, unsigned int cpu);

/* What a user typed, in any letter case, as perf would spell it. Interned. */
const char *op_cpu_id_parse(const char *text, GError **error);

/* For x86, @pattern is a regular expression. For Arm it is an id, which later revisions match too.
 */
bool op_cpu_id_matches(const char *id, const char *pattern);

static inline bool op_cpu_id_is_arm(const char *id)
{
	return g_str_has_prefix(id, "0x");
}

static inline bool op_cpu_id_is_intel(const char *id)
{
	return g_str_has_prefix(id, "GenuineIntel-");
}
