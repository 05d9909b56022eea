// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/annotate/text.h"

#include "libop/base/util.h"
#include "opreport/text/fields.h"
#include "opreport/text/writers.h"

#include <math.h>

#define COST_WIDTH 15

double cost_leading_percent(const view *v, const cost *c)
{
	return column_percent(&v->table->columns[v->columns[0]], cost_events(c, v->columns[0]));
}

void put_cost(FILE *out, const view *v, const cost *c)
{
	char percent[NUMBER_SIZE];

	for (unsigned int i = 0; i < v->nr_columns; i++) {
		const struct table_column *column = &v->table->columns[v->columns[i]];
		double events = cost_events(c, v->columns[i]);

		format_percent(percent, column_percent(column, events));
		fprintf(out, "%6.0f %s ", round(events / (double)column->event->count), percent);
	}
}

void put_margin(FILE *out, const view *v, const cost *c)
{
	if (c)
		put_cost(out, v, c);
	else
		fprintf(out, "%*s", (int)v->nr_columns * COST_WIDTH, "");
	fputc(':', out);
}

void put_in_comment(FILE *out, const char *text)
{
	g_autofree char *safe = op_printable(text);

	for (const char *c = safe; *c; c++) {
		fputc(*c, out);
		if (c[0] == '*' && c[1] == '/')
			fputc('\\', out);
	}
}

void put_function_total(FILE *out, const view *v, const struct hot_function *hot)
{
	fputs(" /* ", out);
	put_in_comment(out, hot->name);
	fputs(" total: ", out);
	put_cost(out, v, hot->cost);
	fputs("*/", out);
}

static void put_patterns(FILE *out, const char *heading, const GPtrArray *patterns)
{
	for (unsigned int i = 0; i < patterns->len; i++) {
		fputs(i ? "," : heading, out);
		fputs(patterns->pdata[i], out);
	}
	if (patterns->len)
		fputc('\n', out);
}

static void put_interpretation(FILE *out, const struct listing_style *style)
{
	const struct source_search *search = &style->search;
	double threshold = style->threshold;

	fprintf(out, "Interpretation of command line:\nOutput annotated %s with samples\n",
		style->assembly ? "assembly listing" : "source file");
	if (threshold > 0)
		fprintf(out, "Output %s where samples count reach %g%% of the samples\n",
			style->assembly ? "functions" : "files", threshold);
	put_patterns(out, "Output files matching: ", search->included);
	put_patterns(out, "Leave out files matching: ", search->excluded);
	if (!style->assembly && threshold <= 0 && !search->included->len && !search->excluded->len)
		fputs("Output all files\n", out);
}

static char *preamble_text(const view *v, const struct listing_style *style)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		g_error("out of memory");
	fprintf(out, "Command line: %s \n\n", style->command_line);
	put_interpretation(out, style);
	fputc('\n', out);
	text_write_header(out, v, 0);
	fclose(out);
	return text;
}

void put_preamble(FILE *out, const view *v, const struct listing_style *style)
{
	g_autofree char *text = preamble_text(v, style);
	g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

	fputs("/* \n", out);
	for (char **line = lines; *line; line++) {
		fputs(" * ", out);
		put_in_comment(out, *line);
		fputc('\n', out);
	}
	fputs(" */\n", out);
}

source_file *load_source(annotation *a, const struct source_search *search, const char *name)
{
	g_autofree char *path = source_locate(search, name);
	g_autoptr(GError) error = NULL;
	source_file *file = path ? source_file_read(path, &error) : NULL;

	if (!file)
		op_warn(a->omissions, "%s: %s", path ? path : name,
			path ? error->message
			     : "no such source file; see --search-dirs and --base-dirs");
	return file;
}

bool source_is_newer(const source_file *source, const op_binary_file *binary)
{
	const struct timespec *edited = &source->status.st_mtim;
	struct stat built;

	return !fstat(binary->fd, &built) &&
	       (OP_COMPARE(edited->tv_sec, built.st_mtim.tv_sec)
			?: OP_COMPARE(edited->tv_nsec, built.st_mtim.tv_nsec)) > 0;
}
