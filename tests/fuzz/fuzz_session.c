// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs opreport on a session. No mutation would get past a checksum, so the input holds bare
 * columns, which are compressed and framed here. Its first byte picks the report. Each block then
 * starts with BLOCK and a character: its type as a digit, or one of enum step.
 */
#include "libop/store/block.h"
#include "tests/fuzz/fuzz.h"

#include <jansson.h>
#include <unistd.h>

#define main opreport_main
int main(int argc, const char **argv);
#include "opreport/cli/opreport_main.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#define BLOCK "\n=="
#define COLUMN "\n--"
#define MAX_RUNS 3

enum step {
	NEXT_RUN = 'r',
	SKIP_NUMBER = 's',
	PLAIN_BYTES = 'b',
};

static const char *const reports[] = {
	"--intervals --metrics event:page-faults",
	"-l -a -w -D smart --merge=all",
	"-c --merge=cpu",
	"-l --intervals --metrics --sort=vma tid:1,2 cpu:0",
	"-l time:1ms-5ms",
	"-l phase:*",
	"--summary",
	"--phases",
	"--marks",
	"--timeline",
	"--timeline=1ms --metrics",
	"-l { time:-3ms } { time:3ms- }",
	"--diff -l { time:-3ms } { time:3ms- }",
	"--format=json -l",
	"--format=json -c",
	"--format=json --phases -l",
	"--format=json --marks",
	"--format=json --timeline",
	"--format=json --diff { } { event:* }",
	"--format=csv -l",
	"--format=csv --phases",
	"--format=csv --marks",
	"--format=csv --timeline",
	"--format=html",
	"--format=trace",
	"--format=pprof",
	"--format=folded event:page-faults",
	"--format=prometheus -l",
	"--format=prometheus --phases -l",
};

static void append_block(GString *run, unsigned int type, uint32_t sequence, const uint8_t *data,
			 size_t size)
{
	static ZSTD_CCtx *zstd;
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	zstd = zstd ?: ZSTD_createCCtx();
	while (size)
		g_ptr_array_add(parts, fuzz_take(&data, &size, COLUMN));

	GString **columns = (GString **)parts->pdata;
	g_autoptr(GByteArray) block = op_block_pack(zstd, type, columns, parts->len);

	op_block_seal(block, sequence);
	g_string_append_len(run, (const char *)block->data, block->len);
	op_columns_clear(columns, parts->len);
}

static GString *take_run(const uint8_t **data, size_t *size)
{
	GString *run = g_string_new(NULL);

	for (uint32_t sequence = 0; *size; sequence++) {
		g_autoptr(GString) block = fuzz_take(data, size, BLOCK);
		const uint8_t *text = (const uint8_t *)block->str;

		if (!block->len || *text == NEXT_RUN)
			break;
		if (*text == PLAIN_BYTES)
			g_string_append_len(run, block->str + 1, (gssize)block->len - 1);
		else if (*text != SKIP_NUMBER)
			append_block(run, *text % 8, sequence, text + 1, block->len - 1);
	}
	return run;
}

static void write_session(const uint8_t *data, size_t size)
{
	g_autofree char *session = g_build_filename(fuzz_directory(), "samples/current", NULL);

	g_mkdir_with_parents(session, 0700);
	for (int number = 1; number <= MAX_RUNS; number++) {
		g_autofree char *name = g_strdup_printf("samples/current/run-%06d.opmux", number);
		g_autoptr(GString) run = take_run(&data, &size);
		const char *path = fuzz_file(name, run->str, run->len);

		if (!run->len)
			unlink(path);
	}
}

static void check_json(const char *path)
{
	json_error_t error;
	json_auto_t *root = json_load_file(path, JSON_DECODE_INT_AS_REAL, &error);

	if (!root)
		g_error("the report is not JSON: %s", error.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GString) choice = fuzz_take(&data, &size, BLOCK);
	const char *report = reports[(uint8_t)choice->str[0] % G_N_ELEMENTS(reports)];
	bool is_json = strstr(report, "json") || strstr(report, "trace");
	const char *output = is_json ? fuzz_file("report", "", 0) : "/dev/null";
	g_autofree char *command = g_strdup_printf("opreport --session-dir='%s' -o '%s' %s",
						   fuzz_directory(), output, report);
	g_auto(GStrv) argv = NULL;
	int argc;

	write_session(data, size);
	g_assert(g_shell_parse_argv(command, &argc, &argv, NULL));
	if (opreport_main(argc, (const char **)argv) == EXIT_SUCCESS && is_json)
		check_json(output);
	return 0;
}
