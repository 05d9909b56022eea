// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints every mark in the session at argv[1], in the order in which they are stored. */
#include "libop/base/util.h"
#include "libop/model/mark.h"
#include "libop/store/run_reader.h"
#include "libop/store/session.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

static void print_marks(const GArray *marks)
{
	for (unsigned int i = 0; i < marks->len; i++) {
		const struct op_mark *mark = &g_array_index(marks, struct op_mark, i);

		printf("%d\t%" PRIu64 "\t%u\t%u\t%u\t%" PRIu64 "\t%s\n", mark->kind, mark->time,
		       mark->pid, mark->tid, mark->stream, mark->value, mark->name ?: "");
	}
}

int main(int argc, char **argv)
{
	op_autoclose int session = open(argv[1], O_RDONLY | O_DIRECTORY);
	g_auto(GStrv) runs = op_session_runs(session);

	for (char **run = runs; *run; run++) {
		g_autoptr(op_run_reader) reader = op_run_reader_new(session, *run, NULL);
		const GArray *marks;

		if (!reader)
			return 1;
		while ((marks = op_run_reader_next_marks(reader)))
			print_marks(marks);
	}
	return 0;
}
