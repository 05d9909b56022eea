/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a viewer's page on the screen. */
#pragma once

#include "optop/viewer.h"

/* Also brings its cursor within the page, and into sight. */
void draw(struct viewer *v);
