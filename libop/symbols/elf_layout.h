/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sessions hold offsets in a binary, and a debug file holds only addresses: its code has been taken
 * out, and what remains has moved. This works out where the code was. It belongs in a sandbox.
 */
#pragma once

#include "libop/symbols/elf_file.h"
#include "libop/symbols/elf_question.h"

/* False for a separate debug file. */
bool op_elf_has_code(const bfd *file);

/* Gives the code sections of a debug @file, open as @fd, the file offsets that the binary's have.
 */
bool op_elf_restore_offsets(bfd *file, int fd, struct op_anchor anchor, GError **error);
