/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. Each fuzz_NAME.c is a target, which starts from seeds/NAME. */
#pragma once

#include "libop/base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that now holds @text. Calls with the same @name share it. */
const char *fuzz_file(const char *name, const char *text, size_t size);

/* A directory of this process's own, removed when it exits. */
const char *fuzz_directory(void);

/* Takes the input up to the first @separator, or all of it, off its front. */
GString *fuzz_take(const uint8_t **data, size_t *size, const char *separator);

/* Passes on @succeeded, after checking that exactly the failures have a message. Clears @error. */
bool fuzz_outcome(bool succeeded, GError **error);
