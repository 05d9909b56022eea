/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns what the driver's buffer yields into the collector's records. */
#pragma once

#include "driver/oprofile_abi.h"
#include "libop/events/plan.h"
#include "opcontrol/engine/driver/sum.h"

struct driver_batch {
	GPtrArray *records; /* struct op_record */
	GArray *starts;	    /* struct oprofile_start: where and when counting began */
	GArray *parts;	    /* struct slice_part: takes the slices, unless each CPU is a lane */
	uint32_t slowed;    /* events sampled less often than their counts ask */
	uint64_t earliest;  /* of the times in the last conversion */
};

/*
 * Adds the result of one read, which is aligned to 8 bytes, to @batch. Returns false if it had to
 * leave out records that are malformed, or that name a directory outside @plan.
 */
bool driver_records_convert(const struct op_plan *plan, const void *data, size_t size,
			    struct driver_batch *batch);
