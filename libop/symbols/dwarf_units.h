/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Before DWARF 5, only a line table's compilation unit says where its relative paths start. */
#pragma once

#include "libop/symbols/dwarf.h"

/* A new table of the directories that compilers ran in, by the offsets of their line tables. */
GHashTable *op_dwarf_directories(const struct op_dwarf *dwarf);
