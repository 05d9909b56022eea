/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * opannotate's listings: source or assembly, with each line's samples in the margin.
 *
 * While a table loads, model.h gathers the samples of each address, and afterwards finds their
 * lines. source.c lists the files that files.h finds, assembly.c lists what objdump.h prints, and
 * text.h has the margin and the comments that both use.
 *
 * Start at model.h.
 */
#pragma once

#include "opreport/annotate/files.h"
#include "opreport/annotate/model.h"

struct listing_style {
	double threshold;
	bool source, assembly;
	char *output_dir;	 /* NULL for standard output */
	enum op_readers readers; /* of the files in it */
	struct source_search search;
	char *objdump; /* the program, if --assembly needs it */
	GPtrArray *objdump_parameters;
	char *command_line; /* printable */
};

/* Each returns whether it annotated anything; if not, a->omissions or else @error says why. */
bool annotate_source(FILE *out, annotation *a, const struct listing_style *style, GError **error);
bool annotate_assembly(FILE *out, annotation *a, const struct listing_style *style);
