// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/profile/survey.h"

#include "libop/profile/run_walk.h"
#include "libop/store/run_file.h"

/* Goes through a session from its newest run to its oldest. */
struct surveyor {
	op_time_survey *survey;
	struct op_listed_session *session;
	int fd;
	uint64_t origin, start; /* as in the survey, but of this session */
	struct {
		uint64_t number, start, wall_start, overlap_ns;
		bool is_segment, continues;
	} next; /* the run that was seen last */
};

static struct op_stretch span_until_next(const struct surveyor *self,
					 const struct op_run_info *info)
{
	/* The two differ if the clock was set meanwhile. */
	return (struct op_stretch){ info->wall_start, MAX(self->next.wall_start,
							  op_wall_time(info, self->next.start)) };
}

/* How far a run can have gone, if it does not tell. */
static uint64_t latest_end(const struct surveyor *self)
{
	return self->next.is_segment ? self->next.wall_start : UINT64_MAX;
}

static bool survey_run(struct surveyor *self, size_t index, GError **error)
{
	const char *name = self->session->runs[index];
	struct op_run_extent *extent = &self->session->extents[index];
	uint64_t number = op_run_file_number(name);
	bool is_continued = self->next.continues && self->next.number == number + 1;
	g_autoptr(op_run_reader) reader = op_run_reader_open(
		self->fd, name, extent, is_continued ? OP_RUN_DATED : OP_RUN_SKIMMED, error);

	if (!reader)
		return false;

	const struct op_run_info *info = op_run_reader_info(reader);
	struct op_stretch recorded =
		is_continued ? span_until_next(self, info) : op_run_reader_span(reader);
	struct op_surveyed_run run = { { info->wall_start, recorded.end }, .size = extent->size };

	if (!op_run_reader_status(reader)->complete) {
		run.lost_until = latest_end(self);
		self->survey->complete = false;
	}
	op_stretches_add(self->survey->recorded, recorded);
	g_array_append_val(self->survey->runs, run);
	self->session->spans[index] = run.span;
	self->session->reaches[index] =
		(struct op_stretch){ run.span.start - MIN(info->overlap_ns, run.span.start),
				     run.span.end + (is_continued ? self->next.overlap_ns : 0) };
	self->origin = MIN(self->origin, op_wall_origin(info));
	self->start = MIN(self->start, info->wall_start);
	self->next = (typeof(self->next)){ number,	     info->start,	info->wall_start,
					   info->overlap_ns, info->wall_origin, info->continues };
	return true;
}

static bool survey_runs(struct surveyor *self, uint64_t since, GError **error)
{
	g_autoptr(GError) failure = NULL;

	for (size_t i = g_strv_length(self->session->runs); i--;) {
		if (self->next.is_segment && self->next.wall_start <= since) {
			self->survey->omits_earlier = true;
			return true;
		}
		g_clear_error(&failure);
		if (survey_run(self, i, &failure) ||
		    op_listed_run_is_gone(self->fd, self->session->runs[i]))
			continue;
		if (failure->code != OP_ERROR_INPUT) {
			g_propagate_error(error, g_steal_pointer(&failure));
			return false;
		}
		/* Every window that it could be in gets to hear of the damage. */
		self->session->spans[i] = (struct op_stretch){ 0, latest_end(self) };
		self->session->reaches[i] = self->session->spans[i];
		self->survey->complete = false;
	}
	if (!self->survey->runs->len) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return false;
	}
	op_stretches_add(self->survey->dropped, (struct op_stretch){ self->origin, self->start });
	return true;
}

op_time_survey *op_time_survey_new(const GPtrArray *sessions, uint64_t since, GError **error)
{
	g_autoptr(op_time_survey) survey = g_new0(op_time_survey, 1);

	survey->origin = survey->start = UINT64_MAX;
	survey->complete = true;
	survey->recorded = op_stretches_new();
	survey->dropped = op_stretches_new();
	survey->runs = g_array_new(false, false, sizeof(struct op_surveyed_run));
	for (guint i = 0; i < sessions->len; i++) {
		op_autoclose int fd = op_listed_session_open(sessions->pdata[i], error);
		struct surveyor surveyor = { survey, sessions->pdata[i], fd, .origin = UINT64_MAX,
					     .start = UINT64_MAX };

		if (fd < 0 || !survey_runs(&surveyor, since, error))
			return NULL;
		survey->origin = MIN(survey->origin, surveyor.origin);
		survey->start = MIN(survey->start, surveyor.start);
	}
	return g_steal_pointer(&survey);
}

void op_time_survey_free(op_time_survey *survey)
{
	g_array_unref(survey->recorded);
	g_array_unref(survey->dropped);
	g_array_unref(survey->runs);
	g_free(survey);
}

struct op_stretch op_time_survey_span(const op_time_survey *survey)
{
	const GArray *recorded = survey->recorded;

	return (struct op_stretch){ survey->start,
				    recorded->len ? op_stretch_at(recorded, recorded->len - 1).end
						  : survey->start };
}

bool op_time_survey_may_miss(const op_time_survey *survey, const GArray *window)
{
	for (guint i = 0; i < survey->runs->len; i++) {
		struct op_surveyed_run run = g_array_index(survey->runs, struct op_surveyed_run, i);

		if (!op_stretches_overlap(window, run.span) &&
		    op_stretches_overlap(window,
					 (struct op_stretch){ run.span.start, run.lost_until }))
			return true;
	}
	return false;
}

double op_time_survey_bytes(const op_time_survey *survey, struct op_stretch stretch)
{
	double bytes = 0;

	for (guint i = 0; i < survey->runs->len; i++) {
		struct op_surveyed_run run = g_array_index(survey->runs, struct op_surveyed_run, i);
		uint64_t ns = op_stretch_ns(op_stretch_common(run.span, stretch));

		if (ns)
			bytes += (double)run.size * (double)ns / (double)op_stretch_ns(run.span);
	}
	return bytes;
}
