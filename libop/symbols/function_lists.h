/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of functions that stripping leaves in a binary, because the program needs them to run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct op_section {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

/* @name is "" if the list has none. */
typedef void op_function_visitor(void *context, uint64_t address, uint64_t size, const char *name);

/* The bounds in .eh_frame. @word_size is 4 or 8. */
void op_list_unwound_functions(const struct op_section *eh_frame, unsigned int word_size,
			       op_function_visitor *visit, void *context);

/* The table of Go 1.16 or later, anywhere in @data. Of @text, the bytes are not needed. */
void op_list_go_functions(const struct op_section *data, const struct op_section *text,
			  op_function_visitor *visit, void *context);
