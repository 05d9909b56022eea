/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread is called, as the records have told so far. */
#pragma once

#include "opcontrol/collect/processes.h"

typedef struct comms comms;

comms *comms_new(void);
void comms_free(comms *self);
void comms_begin_run(comms *self);

void comms_change(comms *self, const struct op_task_event *task, uint64_t time);

/* The name from an exec holds from the first mapping, as the new application does. */
void comms_note_mapping(comms *self, uint32_t pid);

/* Forgets threads that ended well before @time, and those of processes that are not in @known. */
void comms_expire(comms *self, const processes *known, uint64_t time);

/* The number in the run of what a thread and its process are called now. */
uint32_t comms_mention(comms *self, uint32_t pid, uint32_t tid, op_run_writer *writer);
