/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The half of libop/symbols/source_lines.h that uses libbfd: call it only in a sandbox. */
#pragma once

#include "libop/model/run.h"

/* @fds[0] is a binary of this @kind, and the other files may be its debug file. */
struct op_elf_files {
	enum op_image_kind kind;
	const int *fds;
	unsigned int nr_fds;
};

/* Whether each of @functions, an "a(tay)" of offsets and names, lies where it was recorded. */
bool op_elf_has_functions(const struct op_elf_files *files, GVariant *functions);

/* Answers @offsets, an "at", with a floating "a(tuay)" of addresses, lines and files. */
GVariant *op_elf_lines(const struct op_elf_files *files, GVariant *offsets, GError **error);
