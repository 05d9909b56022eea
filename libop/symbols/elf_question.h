/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a report can ask the sandbox about a binary's files. elf_lines.c answers. */
#pragma once

#include "libop/base/sandbox.h"

#include <stdint.h>

/* A function's place as it was recorded. Both are 0 if the session has none of the binary. */
struct op_anchor {
	uint64_t offset, address;
};

enum op_elf_question {
	OP_ASK_CONTENTS,      /* OP_CONTENTS_TYPE */
	OP_ASK_HAS_FUNCTIONS, /* "b": whether an "a(tay)" of offsets and names is as recorded */
	OP_ASK_FUNCTIONS,     /* "a(tttay)": offsets, sizes, addresses and names */
	OP_ASK_LINES,	      /* "a(tuay)": addresses, lines and files, for an "at" of offsets */
	OP_ASK_INLINES,	      /* OP_INLINES_TYPE, likewise */
};

/* The question, the kind of image, an anchor and the question's argument. */
#define OP_QUESTION_TYPE "(uuttmv)"

/*
 * Whether there is code, and a full symbol table; the number from 1 of the file with DWARF, or 0;
 * and the path and id of its supplement, if that is still missing.
 */
#define OP_CONTENTS_TYPE "(bbuayay)"

/*
 * The calls, and for each offset the number of its innermost. Calls count from 1, and 0 is none.
 * Each has the number of the call around it, which is lower; the name, line and file of the
 * function; and the line and file of the call.
 */
#define OP_INLINES_TYPE "(a(uayuayuay)au)"

/*
 * The first file is a binary, or the debug file that stands in for it. The others may be its debug
 * file and that one's supplement, and are used if they match.
 */
op_sandbox_function op_elf_answer;
