// SPDX-License-Identifier: GPL-2.0-or-later
#include "opreport/annotate/objdump.h"

#include "libop/base/sandbox.h"
#include "libop/base/util.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define INPUT_PATH "/proc/self/fd/0"
#define FORMAT_TAG ":     file format "
#define SECTION_TAG "Disassembly of section "
#define TIME_LIMIT_S 120

struct objdump {
	const char *program;
	const GPtrArray *parameters;
	int fd;
};

char *objdump_find(GError **error)
{
	char *program = g_find_program_in_path("objdump");

	if (!program)
		g_set_error(error, OP_ERROR, OP_ERROR_UNSUPPORTED,
			    "--assembly needs objdump, which is not in PATH; install binutils");
	return program;
}

/* objdump opens the file anew, as nobody if we are root, so a private one has to be copied. */
static int share(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return -1;
	if (status.st_mode & S_IROTH)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);

	int copy = memfd_create("binary", MFD_CLOEXEC);

	for (off_t done = 0; copy >= 0 && done < status.st_size;)
		if (sendfile(copy, fd, &done, status.st_size - done) <= 0)
			op_close(&copy);
	return copy;
}

objdump *objdump_new(const char *program, const GPtrArray *parameters, int fd, GError **error)
{
	objdump dump = { program, parameters, share(fd) };

	if (dump.fd >= 0)
		return g_memdup2(&dump, sizeof(dump));
	op_set_errno_error(error, "cannot hand it to objdump");
	return NULL;
}

void objdump_free(objdump *dump)
{
	op_close(&dump->fd);
	g_free(dump);
}

static void prepare_child(void *data)
{
	const objdump *dump = data;

	if (dup2(dump->fd, STDIN_FILENO) < 0 || !op_sandbox_drop_privileges()) {
		static const char complaint[] = "cannot give up privileges";

		op_write_all(STDERR_FILENO, complaint, sizeof(complaint) - 1);
		_exit(EXIT_FAILURE);
	}
	alarm(TIME_LIMIT_S);
}

static char **command_line(const objdump *dump, uint64_t address, uint64_t size,
			   const char *section)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *start = g_strdup_printf("--start-address=%#" PRIx64, address);
	g_autofree char *stop = g_strdup_printf("--stop-address=%#" PRIx64, address + size);

	g_strv_builder_add_many(words, dump->program, "-d", "-z", "--no-show-raw-insn", NULL);
	if (section)
		g_strv_builder_add_many(words, "-j", section, NULL);
	for (unsigned int i = 0; i < dump->parameters->len; i++)
		g_strv_builder_add(words, dump->parameters->pdata[i]);
	g_strv_builder_add_many(words, start, stop, INPUT_PATH, NULL);
	return g_strv_builder_end(words);
}

/* An instruction is "  ADDRESS:<tab>TEXT". */
static void add_line(GArray *lines, const char *text)
{
	char *end;
	struct disassembly_line line = { .address = g_ascii_strtoull(text, &end, 16) };

	line.is_instruction = end != text && g_str_has_prefix(end, ":\t");
	line.text = g_strdup(text);
	g_array_append_val(lines, line);
}

static void line_clear(void *line)
{
	g_free(((struct disassembly_line *)line)->text);
}

/* A second file or section would have other code at the same addresses. */
static bool parse(const char *output, struct disassembly *result, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	unsigned int nr_sections = 0;

	result->lines = g_array_new(false, false, sizeof(struct disassembly_line));
	g_array_set_clear_func(result->lines, line_clear);
	for (char **line = lines; *line; line++) {
		if (!result->format && g_str_has_prefix(*line, INPUT_PATH FORMAT_TAG)) {
			result->format = g_strdup(*line + strlen(INPUT_PATH FORMAT_TAG));
		} else if (g_str_has_prefix(*line, SECTION_TAG)) {
			const char *name = *line + strlen(SECTION_TAG);

			if (!nr_sections++ && result->format)
				result->section = g_strndup(name, strcspn(name, ":"));
		} else if (result->section && **line) {
			add_line(result->lines, *line);
		}
	}
	if (nr_sections > 1)
		return op_fail(error, OP_ERROR_INPUT,
			       "objdump shows several sections at one address");
	return result->section || op_fail(error, OP_ERROR_INPUT, "objdump shows no code there");
}

bool objdump_run(const objdump *dump, uint64_t address, uint64_t size, const char *section,
		 struct disassembly *result, GError **error)
{
	/* Its words are parsed, and it is to ask no debuginfod server. */
	char *environment[] = { "LC_ALL=C", NULL };
	g_auto(GStrv) argv = command_line(dump, address, size, section);
	g_autofree char *output = NULL;
	g_autofree char *complaint = NULL;
	int status;

	if (!g_spawn_sync("/", argv, environment, G_SPAWN_DEFAULT, prepare_child, (void *)dump,
			  &output, &complaint, &status, error))
		return false;
	if (!status)
		return parse(output, result, error);
	if (WIFSIGNALED(status))
		return op_fail(error, OP_ERROR_SYSTEM, "objdump died: %s",
			       g_strsignal(WTERMSIG(status)));
	return op_fail(error, OP_ERROR_SYSTEM, "objdump failed: %.*s",
		       (int)strcspn(complaint, "\n"), complaint);
}

void disassembly_clear(struct disassembly *disassembly)
{
	g_clear_pointer(&disassembly->lines, g_array_unref);
	g_clear_pointer(&disassembly->section, g_free);
	g_clear_pointer(&disassembly->format, g_free);
}
