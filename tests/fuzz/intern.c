// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Goes into every sanitized program. GLib's own table of strings leaks on purpose whenever it
 * grows, with a stack trace too short to be told from a leak of ours.
 */
#include <glib.h>

const char *g_intern_string(const char *string)
{
	static GStringChunk *strings;
	static GMutex lock;

	if (!string)
		return NULL;
	g_mutex_lock(&lock);
	strings = strings ?: g_string_chunk_new(4096);
	string = g_string_chunk_insert_const(strings, string);
	g_mutex_unlock(&lock);
	return string;
}

const char *g_intern_static_string(const char *string)
{
	return g_intern_string(string);
}
