/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds recorded binaries and their debug files again when a report is made, and has them read in a
 * sandbox. A file is used only if it is of the build that was recorded. An error's message says
 * what is wrong, without naming the binary.
 */
#pragma once

#include "libop/model/place.h"
#include "libop/symbols/elf_question.h"

typedef struct op_binary_file {
	const struct op_binary *binary;
	char *path;
	int fd;
	GArray *fds; /* of int: @fd, then whatever may be its debug file or that one's supplement */
	struct op_anchor anchor;
	bool has_code;		     /* or else a debug file stands in for the binary */
	bool has_symbols, has_dwarf; /* in any of its files */
	char *missing_supplement;    /* its path, or NULL */
} op_binary_file;

typedef struct op_binary_finder op_binary_finder;

/* Recorded paths are tried under @root, and @directories to any depth. Both may be NULL. */
op_binary_finder *op_binary_finder_new(const char *root, const char *const *directories,
				       GError **error);
void op_binary_finder_free(op_binary_finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_binary_finder, op_binary_finder_free)

/* A sentence on why debug files could not be fetched, or NULL. */
const char *op_binary_finder_failure(const op_binary_finder *finder);

/* What a server is asked for, if no file here has it. */
enum op_debug_need {
	OP_NEED_NOTHING,
	OP_NEED_SYMBOLS,
	OP_NEED_DWARF,
};

/*
 * Opens the binary that all of @places, at least one, lie in. If it has no build id, their
 * functions identify it: so pass all that are known.
 */
op_binary_file *op_binary_file_open(op_binary_finder *finder, const struct op_place *places,
				    size_t count, enum op_debug_need need, GError **error);
void op_binary_file_free(op_binary_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_binary_file, op_binary_file_free)

/* False if opening @binary is sure to give no DWARF. This needs none of its places. */
bool op_binary_may_have_dwarf(op_binary_finder *finder, const struct op_binary *binary);

/* Consumes a floating @argument. The answer has the GVariant @type, and any contents. */
GVariant *op_binary_file_ask(op_binary_finder *finder, const op_binary_file *file,
			     enum op_elf_question question, GVariant *argument, const char *type,
			     GError **error);
