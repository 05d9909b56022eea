/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a scan that names a weighted sample, selects it and hands it on. */
#pragma once

#include "libop/profile/part.h"
#include "libop/profile/scan.h"

struct op_pass {
	const struct op_scan *scan;
	const struct op_run_info *info;
	GHashTable *lanes;
	GArray *chunks_kept;		  /* a bool for each: whether any of its slices is */
	GHashTable *binaries, *functions; /* by the addresses of the reader's images and symbols */
	GArray *places, *applications;	  /* for the tables of the present chunk */
	GHashTable *paths;		  /* interned, by the ids of images */
	unsigned int merge;		  /* of enum op_merge */
	uint32_t axes;			  /* those along which the run is separated */
	bool splits_slices;
	uint64_t start, end;
};

struct op_part *op_pass_part_at(struct op_pass *pass, uint32_t cpu, uint32_t pid, uint32_t tid);

/* If so, counts give the totals of the parts, as they give the whole's. */
bool op_pass_parts_are_lanes(const struct op_pass *pass);

/* Comes before a chunk's samples are visited or selected from. */
void op_pass_name_tables(struct op_pass *pass, const struct op_chunk *chunk);

/* Returns whether it is selected. */
bool op_pass_add_sample(struct op_pass *pass, const struct op_chunk *chunk,
			const struct op_sample *sample, const struct op_weight *weight);
