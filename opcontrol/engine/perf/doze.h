/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets the thread of an idle CPU sleep until a task comes to run there. An event that samples
 * context switches tells who ran. The first switch of a sleep is our own, so the second is the
 * bell.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct doze;

/* NULL if the kernel refuses; the CPU is then kept awake. */
struct doze *doze_new(int cpu);
void doze_free(struct doze *self);

/* Around each ordinary sleep. It was @stirred if interrupts gave the idle task work to do. */
void doze_watch(struct doze *self);
void doze_learn(struct doze *self, bool stirred);

bool doze_is_due(const struct doze *self);

/* Returns whether the CPU was idle until we woke. */
bool doze_sleep(struct doze *self);

/* Ends the present or the next doze. For any thread. */
void doze_interrupt(struct doze *self);
