/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the tokens of begins and ends back into names. */
#pragma once

#include "libop/capture/legend.h"
#include "libop/model/mark.h"

/*
 * Names the begins and ends of @marks, whose values are their tokens' bits under @mask, from the
 * names among @known and in @legend. The names go into @strings.
 */
void op_name_tokens(GArray *marks, uint64_t mask, const GArray *known, const op_legend *legend,
		    GStringChunk *strings, GPtrArray *warnings);
