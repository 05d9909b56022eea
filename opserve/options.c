// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/options.h"

#include "libop/base/time_text.h"
#include "libop/store/session.h"
#include "opreport/cli/input_options.h"

#define DEFAULT_LISTEN "127.0.0.1:8732"
#define MAX_NUMBER (1 << 20)

enum {
	OPTION_SESSION_DIR = 256,
	OPTION_LISTEN,
	OPTION_HOST,
	OPTION_TOKEN_FILE,
	OPTION_NO_TOKEN,
	OPTION_MAX_TIME,
	OPTION_MAX_MEMORY,
	OPTION_MAX_ANSWER,
	OPTION_MAX_REPORTS,
};

static const struct limits default_limits = {
	.time_ns = 10 * OP_NS_PER_S,
	.memory_mib = 2048,
	.size_mib = 64,
	.reports = 4,
};

static const struct poptOption option_table[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "default: ./oprofile_data if it exists, else the daemon's", "DIR" },
	{ "listen", 0, POPT_ARG_STRING, NULL, OPTION_LISTEN,
	  "default: " DEFAULT_LISTEN "; port 0 is any free one", "ADDRESS:PORT" },
	{ "host", 0, POPT_ARG_STRING, NULL, OPTION_HOST,
	  "answer to this name too, beside localhost and addresses", "NAME" },
	{ "token-file", 0, POPT_ARG_STRING, NULL, OPTION_TOKEN_FILE,
	  "keep the token here, for scrapers; made if missing", "FILE" },
	{ "no-token", 0, POPT_ARG_NONE, NULL, OPTION_NO_TOKEN,
	  "let every user of this machine read the profiles", NULL },
	{ "max-time", 0, POPT_ARG_STRING, NULL, OPTION_MAX_TIME, "for a report; default: 10s",
	  "DURATION" },
	{ "max-memory", 0, POPT_ARG_STRING, NULL, OPTION_MAX_MEMORY, "for a report; default: 2048",
	  "MIB" },
	{ "max-answer", 0, POPT_ARG_STRING, NULL, OPTION_MAX_ANSWER,
	  "the size of a report; default: 64", "MIB" },
	{ "max-reports", 0, POPT_ARG_STRING, NULL, OPTION_MAX_REPORTS, "made at once; default: 4",
	  "N" },
	{ "version", 'v', POPT_ARG_NONE, NULL, 'v', "show the version", NULL },
	{ "help", '?', POPT_ARG_NONE, NULL, '?', "show this help", NULL },
	POPT_TABLEEND
};

static const struct op_help_section help_sections[] = {
	{ "What to serve, and to whom", "session-dir listen host token-file no-token", NULL },
	{ "Limits", "max-time max-memory max-answer max-reports", NULL },
	{ "Other options", OP_HELP_REST, NULL },
	{ "Examples", NULL,
	  "  opserve                           print a URL to open in a browser\n"
	  "  opserve --token-file=token        for Prometheus, Parca or Alloy\n" },
	{ 0 }
};

static const struct op_help help = { "opserve [OPTION...]", option_table, help_sections };

static bool set_text(char **text, const char *option, const char *value, GError **error)
{
	if (*text)
		return op_fail(error, OP_ERROR_INPUT, "%s is given twice; choose one", option);
	*text = g_strdup(value);
	return *value || op_fail(error, OP_ERROR_INPUT, "%s is empty; give it a value", option);
}

static bool set_number(uint64_t *number, const char *option, const char *value, GError **error)
{
	return g_ascii_string_to_unsigned(value, 10, 1, MAX_NUMBER, number, NULL) ||
	       op_fail(error, OP_ERROR_INPUT, "bad %s \"%s\"; give a number from 1 to %d", option,
		       value, MAX_NUMBER);
}

static bool set_time(uint64_t *ns, const char *value, GError **error)
{
	return (op_parse_duration(value, ns) && *ns >= OP_NS_PER_US && *ns <= OP_NS_PER_DAY) ||
	       op_fail(error, OP_ERROR_INPUT,
		       "bad --max-time \"%s\"; give a duration of up to a day, such as 30s", value);
}

static bool apply_option(void *context, int option, const char *value, GError **error)
{
	struct serve_options *options = context;

	switch (option) {
	case OPTION_SESSION_DIR:
		return set_text(&options->dir, "--session-dir", value, error);
	case OPTION_LISTEN:
		return set_text(&options->listen, "--listen", value, error);
	case OPTION_TOKEN_FILE:
		return set_text(&options->token_file, "--token-file", value, error);
	case OPTION_MAX_TIME:
		return set_time(&options->limits.time_ns, value, error);
	case OPTION_MAX_MEMORY:
		return set_number(&options->limits.memory_mib, "--max-memory", value, error);
	case OPTION_MAX_ANSWER:
		return set_number(&options->limits.size_mib, "--max-answer", value, error);
	case OPTION_MAX_REPORTS:
		return set_number(&options->limits.reports, "--max-reports", value, error);
	case OPTION_HOST:
		g_ptr_array_add(options->hosts, g_strdup(value));
		break;
	case OPTION_NO_TOKEN:
		options->no_token = true;
		break;
	}
	return true;
}

bool serve_options_parse(struct serve_options *options, int argc, const char **argv, GError **error)
{
	g_auto(poptContext) popt = poptGetContext("opserve", argc, argv, option_table, 0);
	struct option_loop loop = { "opserve", &help, popt, apply_option, options };

	options->hosts = g_ptr_array_new_with_free_func(g_free);
	options->limits = default_limits;
	if (!option_loop_run(&loop, &options->answered, error))
		return false;
	if (options->answered)
		return true;
	if (poptPeekArg(popt))
		return op_fail(error, OP_ERROR_INPUT,
			       "unexpected argument \"%s\"; a selection goes in the URL",
			       poptPeekArg(popt));
	if (options->no_token && options->token_file)
		return op_fail(error, OP_ERROR_INPUT,
			       "--no-token contradicts --token-file; choose one");
	options->dir = options->dir ?: op_session_dir_default();
	options->listen = options->listen ?: g_strdup(DEFAULT_LISTEN);
	return true;
}

void serve_options_clear(struct serve_options *options)
{
	g_clear_pointer(&options->dir, g_free);
	g_clear_pointer(&options->listen, g_free);
	g_clear_pointer(&options->token_file, g_free);
	g_clear_pointer(&options->hosts, g_ptr_array_unref);
}
