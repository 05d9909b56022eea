/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a binary that was copied out of a process readable as a file. It belongs in a sandbox. */
#pragma once

#include <glib.h>
#include <stdint.h>

/*
 * Section headers are never loaded, so this makes new ones, for the code, the exported symbols and
 * the unwind table. The process had code from @file_offset at @address. Returns an Elf64_Ehdr to
 * replace the file's, followed by what to append to it; or NULL.
 */
GString *op_elf_restore(int fd, uint64_t address, uint64_t file_offset);
