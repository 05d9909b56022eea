/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps one object for each distinct binary and function, across all the runs of a profile. */
#pragma once

#include "libop/model/place.h"

typedef struct op_name_pool op_name_pool;

op_name_pool *op_name_pool_new(void);
void op_name_pool_free(op_name_pool *pool);

const struct op_binary *op_name_pool_binary(op_name_pool *pool, const struct op_image *image);

/* A NULL @symbol gives the function that stands for the nameless rest of @binary. */
const struct op_function *op_name_pool_function(op_name_pool *pool, const struct op_binary *binary,
						const struct op_symbol *symbol);

const struct op_function *op_name_pool_inlined(op_name_pool *pool, const struct op_binary *binary,
					       const char *name, struct op_source declared);

/* The outermost frame of a stack that was cut short. @reason is as stored, and may be unknown. */
const struct op_function *op_name_pool_cut(op_name_pool *pool, const struct op_binary *binary,
					   uint64_t reason);

const struct op_source *op_name_pool_source(op_name_pool *pool, struct op_source source);

/* Names have been found for @binary after all, so it has no problem, whatever any run says. */
void op_name_pool_solve(op_name_pool *pool, const struct op_binary *binary);

/* A list of the file names that several build ids share, or NULL if there are none. */
char *op_name_pool_rebuilt(const op_name_pool *pool);
