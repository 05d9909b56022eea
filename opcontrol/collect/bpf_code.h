/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's compiled BPF programs. They come and go, and one soon takes another's place, so the
 * kernel is asked for each one's bounds and lifetime; kallsyms gives only the names.
 */
#pragma once

#include "opcontrol/collect/images.h"

typedef struct bpf_code bpf_code;

/* @kallsyms_path must outlive it. */
bpf_code *bpf_code_new(images *all, const char *kallsyms_path);
void bpf_code_free(bpf_code *self);

/* NULL unless a program is known to have been at @address at @time. */
struct image *bpf_code_resolve(bpf_code *self, uint64_t address, uint64_t time, uint64_t *offset);
