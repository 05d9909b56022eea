/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The DWARF of one file, with the supplement into which dwz moved what it shares with others.
 *
 * libdw reads the units, but is never left to follow a reference into the supplement: 0.188 would
 * open that by its path without checking it, and follows those of DWARF 5 into the wrong file.
 */
#pragma once

#include "libop/symbols/dwarf.h"
#include "libop/symbols/elf_file.h"

#include <elfutils/libdw.h>

typedef struct op_dwarf_file op_dwarf_file;

bool op_dwarf_is_in(bfd *file);

/* Gives the path and hexadecimal id of the supplement that @file needs; both "" if it needs none.
 */
void op_dwarf_supplement_of(bfd *file, char **path, char **id);

/* Whether @file is the supplement with this @id. */
bool op_dwarf_is_supplement(bfd *file, const char *id);

/* @elf is open as @fd, and must outlive the result. Its supplement may be among @others. */
op_dwarf_file *op_dwarf_file_new(bfd *elf, int fd, const int *others, unsigned int nr_others);
void op_dwarf_file_free(op_dwarf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(op_dwarf_file, op_dwarf_file_free)

const struct op_dwarf *op_dwarf_file_tables(const op_dwarf_file *file);

/* NULL if it has none. */
Dwarf *op_dwarf_file_units(op_dwarf_file *file);

/* The value of @attribute, which may be NULL; NULL if it cannot be had. */
const char *op_dwarf_file_text(op_dwarf_file *file, Dwarf_Attribute *attribute);

/* An attribute of @die, or else of the entries that it is an instance or a definition of. */
Dwarf_Attribute *op_dwarf_file_inherit(op_dwarf_file *file, Dwarf_Die die, unsigned int name,
				       Dwarf_Attribute *result);

/* The source file that @attribute numbers; NULL if that is not known. */
const char *op_dwarf_file_source(op_dwarf_file *file, Dwarf_Attribute *attribute);
