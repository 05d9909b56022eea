/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Carries records from an engine's threads to the collector, and merges them by time. Writing a
 * session or reading a binary can then take a while without a kernel buffer overflowing.
 */
#pragma once

#include "libop/model/record.h"

struct queue;

struct queue *queue_new(void);
void queue_free(struct queue *queue);

/* Returns a number to push with. Records are held back until every producer has passed them. */
unsigned int queue_add_producer(struct queue *queue);
void queue_remove_producers(struct queue *queue);

/* Takes the records out of @batch. The producer has now delivered everything up to @horizon. */
void queue_push(struct queue *queue, unsigned int producer, GPtrArray *batch, uint64_t horizon);

/* The records that are ready, in time order, for the caller to free. For one consumer. */
GPtrArray *queue_pop(struct queue *queue);
