/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins embedded files and their data into one page, which can reach nothing else. */
#pragma once

#include "opreport/data/json_values.h"

/* The files, in their order, as one string. */
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n"                                                           \
		".globl " #name "\n" #name ":\n" files ".byte 0\n"                                 \
		".popsection")
#define PAGE(file) ".incbin \"opreport/html/page/" file "\"\n"

struct document {
	const char *markup; /* with <!--#head--> and then <!--#body--> */
	const char *styles, *scripts;
};

/* The scripts find @data in the element with the id "report". */
void document_write(FILE *out, const struct document *document, const json_t *data);
