// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/selftest/self_test.h"

#include "libop/events/catalogue.h"
#include "libop/events/perf.h"
#include "libop/events/probe.h"
#include "opcontrol/selftest/loops.h"
#include "opcontrol/selftest/trial.h"
#include "opreport/format/layout.h"
#include "opreport/model/topdown.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define WIDTH 79
#define MIN_SAMPLED_PERCENT 80

enum outcome {
	PASSED,
	SKIPPED,
	FAILED
};

enum subject_of_trust {
	SOFTWARE_EVENTS,
	HARDWARE_EVENTS,
	TOP_DOWN,
	NR_SUBJECTS
};

struct check {
	enum subject_of_trust subject;
	const char *title, *loop;
	const char *options, *event; /* that event is listed so many times: */
	unsigned int copies;
	double truth, tolerance; /* of every copy's total; the latter in percent */
	const char *bottleneck;
};

/* Starting the loop adds a few hundred faults, and some milliseconds. A busy host adds more. */
static const struct check checks[] = {
	{ SOFTWARE_EVENTS, "page faults", "faults", "", "minor-faults", 1, LOOP_FAULTS, 5, NULL },
	{ SOFTWARE_EVENTS, "page faults, rotated", "faults", "--counters=2", "minor-faults", 6,
	  LOOP_FAULTS, 10, NULL },
	{ SOFTWARE_EVENTS, "CPU time", "faults", "", "task-clock", 1, LOOP_NS, 25, NULL },
	{ SOFTWARE_EVENTS, "CPU time, rotated", "faults", "--counters=1", "task-clock", 3, LOOP_NS,
	  25, NULL },
	/* QEMU holds an overflow back until the next tick, so a shorter period would lose samples.
	 */
	{ HARDWARE_EVENTS, "instructions", "instructions", "", "instructions:5000000::0:1", 1,
	  LOOP_INSTRUCTIONS, 2, NULL },
	{ HARDWARE_EVENTS, "instructions, rotated", "instructions", "", "instructions:::0:1", 24,
	  LOOP_INSTRUCTIONS, 10, NULL },
	{ HARDWARE_EVENTS, "branches", "instructions", "", "branches:::0:1", 1,
	  LOOP_INSTRUCTIONS / LOOP_LENGTH, 10, NULL },
	{ TOP_DOWN, "bound by the front end", "frontend", "--preset=topdown",
	  .bottleneck = "frontend" },
	{ TOP_DOWN, "bound by speculation", "speculation", "--preset=topdown",
	  .bottleneck = "speculation" },
	{ TOP_DOWN, "bound by memory", "memory", "--preset=topdown",
	  .bottleneck = "backend/memory" },
	{ TOP_DOWN, "bound by the core", "core", "--preset=topdown", .bottleneck = "backend/core" },
};

static char *options_of(const struct check *check)
{
	GString *options = g_string_new(check->options);

	for (unsigned int i = 0; i < check->copies; i++)
		g_string_append_printf(options, "%s--event=%s", options->len ? " " : "",
				       check->event);
	return g_string_free(options, false);
}

static enum outcome judge_counts(const struct check *check, const table *t, GString *finding)
{
	double worst = 0, sampled = 100;

	for (unsigned int i = 0; i < t->nr_columns; i++) {
		const struct op_total *total = t->columns[i].total;
		double error = 100 * (total->figure.estimate / check->truth - 1);

		worst = fabs(error) > fabs(worst) ? error : worst;
		sampled = fmin(sampled,
			       100 - column_percent(&t->columns[i], total->unattributed.estimate));
	}
	g_string_printf(finding, "%+.1f%% (allowed %g%%), %.0f%% sampled; %s, %u set%s%s", worst,
			check->tolerance, sampled, t->profile->info.engine,
			t->profile->info.nr_sets, t->profile->info.nr_sets > 1 ? "s" : "",
			t->columns[0].event->precise ? ", precise" : "");
	/* Without access to kernel mode, a clock samples none of its time there. */
	if (t->columns[0].event->clock && !t->columns[0].event->kernel)
		sampled = 100;
	return fabs(worst) <= check->tolerance && sampled >= MIN_SAMPLED_PERCENT ? PASSED : FAILED;
}

/* A CPU whose tree ends above the known bottleneck is right if it finds the way there. */
static enum outcome judge_bottleneck(const struct check *check, const table *t, GString *finding)
{
	enum outcome outcome = FAILED;
	struct op_topdown_tree tree;
	struct op_topdown result;

	if (!topdown_tree_of(&tree, t, NULL))
		return FAILED;
	topdown_judge(&result, t, &tree, NULL);
	for (unsigned int i = 0; i < tree.length; i++) {
		const struct op_formula *formula = &tree.nodes[i].metric->formula;
		bool leads_there = g_str_has_prefix(check->bottleneck, formula->topic);

		if (formula->is_hint || (tree.nodes[i].level > 1 && !leads_there))
			continue;
		g_string_append_printf(finding, "%s%s %.0f%%", finding->len ? ", " : "",
				       tree.nodes[i].title,
				       result.values[i].known ? result.values[i].estimate : NAN);
		if (leads_there)
			outcome = result.is_bottleneck[i] ? PASSED : FAILED;
	}
	return outcome;
}

static enum outcome run_check(const struct check *check, GString *finding)
{
	g_autofree char *options = options_of(check);
	g_autoptr(GError) refusal = NULL;
	g_auto(trial) run = { 0 };

	if (trial_run(&run, options, check->loop, &refusal))
		return (check->bottleneck ? judge_bottleneck : judge_counts)(check, run.table,
									     finding);
	g_string_append_len(finding, refusal->message, (gssize)strcspn(refusal->message, ";"));
	return check->subject == SOFTWARE_EVENTS || strstr(refusal->message, OP_DEAD_COUNTER)
		       ? FAILED
		       : SKIPPED;
}

static void put_line(FILE *out, const char *word, const char *title, const char *text)
{
	g_autofree char *safe = op_printable(text);
	g_autofree char *line =
		g_strdup_printf("%-7s %s%s%s", word, title, *title ? ": " : "", safe);

	put_wrapped(out, line, WIDTH);
	fflush(out);
}

static void put_machine(FILE *out)
{
	g_autoptr(op_catalogue) catalogue = op_catalogue_new("");
	g_autoptr(GError) no_table = NULL;
	const op_table *vendor = op_catalogue_table(catalogue, &no_table);
	g_autofree char *paranoid = op_perf_paranoid();
	g_autofree char *maker = op_read_text("/sys/class/dmi/id/sys_vendor");
	g_autofree char *product = op_read_text("/sys/class/dmi/id/product_name");
	struct utsname system;

	uname(&system);

	g_autofree char *cpu =
		g_strdup_printf("%s, %ld online, SMT %s, counters of type %s",
				op_catalogue_cpu_id(catalogue), sysconf(_SC_NPROCESSORS_ONLN),
				op_catalogue_constant(catalogue, "SMT_on") ? "on" : "off",
				op_catalogue_cpu_type(catalogue));
	g_autofree char *kernel = g_strdup_printf(
		"%s %s, perf_event_paranoid %s, NMI watchdog %s, %s", system.release,
		system.machine, paranoid, op_this_machine().nmi_watchdog ? "on" : "off",
		geteuid() ? "not root" : "root");
	g_autofree char *board = g_strjoin(" ", maker ?: "unknown", product, NULL);

	put_line(out, "opmux", "", OP_VERSION " self-test");
	put_line(out, "machine", "", board);
	put_line(out, "CPU", "", cpu);
	put_line(out, "table", "", vendor ? vendor->model : no_table->message);
	put_line(out, "kernel", "", kernel);
}

bool self_test_run(FILE *out, GError **error)
{
	static const char *const words[] = { "ok", "skipped", "FAILED" };
	static const char *const verdicts[] = { "can be trusted", "not available",
						"CANNOT be trusted" };
	static const char *const subjects[] = { "Software events", "Hardware events",
						"Top-down analysis" };
	unsigned int outcomes[NR_SUBJECTS][FAILED + 1] = { 0 }, failures = 0;

	fputs("```\n", out);
	put_machine(out);
	fputc('\n', out);
	for (const struct check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
		g_autoptr(GString) finding = g_string_new(NULL);
		const unsigned int *before = outcomes[check->subject];

		/* If the first of its kind could not run, nor can the others. */
		if (before[SKIPPED] && !before[PASSED] && !before[FAILED])
			continue;

		enum outcome outcome = run_check(check, finding);

		outcomes[check->subject][outcome]++;
		failures += outcome == FAILED;
		put_line(out, words[outcome], check->title, finding->str);
	}
	fputc('\n', out);
	for (int i = 0; i < NR_SUBJECTS; i++)
		fprintf(out, "%s: %s\n", subjects[i],
			verdicts[outcomes[i][FAILED]   ? FAILED
				 : outcomes[i][PASSED] ? PASSED
						       : SKIPPED]);
	fputs("```\n", out);
	return !failures ||
	       op_fail(error, OP_ERROR_SYSTEM,
		       "%u check%s failed; if that happens on a quiet machine too, send us the block above",
		       failures, failures > 1 ? "s" : "");
}
