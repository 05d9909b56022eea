/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that opreport and opannotate share: what to read, and what to call it. */
#pragma once

#include "libop/base/help.h"
#include "libop/base/options.h"
#include "libop/capture/capture.h"
#include "libop/symbols/source_lines.h"
#include "opreport/format/terminal.h"
#include "opreport/model/names.h"

#include <popt.h>

/* Is set in the code of each of them. */
#define INPUT_OPTION (1 << 17)
#define INPUT_SESSION_DIR (INPUT_OPTION | 256)
#define INPUT_NO_PAGER (INPUT_OPTION | 257)
#define INPUT_COLOR (INPUT_OPTION | 258)

/* Starts zeroed. Pointers are NULL unless their options were given. */
struct input_options {
	GPtrArray *dirs, *image_paths; /* NULL-terminated */
	char *root;
	char *capture_path, *legend_path;
	op_capture *capture;
	op_legend *legend;
	unsigned int merge; /* of enum op_merge */
	bool exclude_dependent;
	struct symbol_filter symbols;
	enum demangling demangling;
	bool verbose, no_pager;
	enum colour_choice colour;
};

/* For a program's own table to include. It has --version and --help too. */
extern struct poptOption input_option_table[];

/* The text of the help's section on profile specifications. */
extern const char input_tags_help[];

bool input_options_apply(struct input_options *options, int option, const char *value,
			 GError **error);

/* After the last option: reads the files that they name, and hands the filters to @selection. */
bool input_options_attach(struct input_options *options, op_profile_spec *selection,
			  GError **error);

/* Looks for binaries where --image-path and --root say. */
op_binary_finder *input_options_new_finder(const struct input_options *options, GError **error);

void input_options_clear(struct input_options *options);

/* The options that opreport and opannotate share, around those of each. */
struct option_loop {
	const char *program;
	const struct op_help *help;
	poptContext popt;
	/* Gets every option, and hands those with INPUT_OPTION to input_options_apply(). */
	bool (*apply)(void *context, int option, const char *value, GError **error);
	void *context;
};

/* Applies each option in turn, until it has @answered a 'v' (--version) or '?' (--help) itself. */
bool option_loop_run(const struct option_loop *loop, bool *answered, GError **error);
