/* SPDX-License-Identifier: MIT */
/* The hardware adapters, for the library and for opcontrol's own marks. All is signal-safe. */
#pragma once

#include "opmark/wire.h"

#include <limits.h>
#include <stdbool.h>

enum opmark_adapter_kind {
	OPMARK_ADAPTER_MEMORY,
	OPMARK_ADAPTER_BUS,
	OPMARK_ADAPTER_OUTPUT,
	OPMARK_ADAPTER_DIRECT,
};

struct opmark_adapter {
	enum opmark_adapter_kind kind;
	char path[PATH_MAX]; /* of the bus */
	uint64_t offset;
	uint16_t port;

	/* Once it is open. */
	volatile uint64_t *window;
	struct opmark_channels *channels;
};

/* Reads memory, bus:FILE[@OFFSET], output:PORT or direct:PORT. Returns NULL, or "cause; remedy". */
const char *opmark_adapter_parse(struct opmark_adapter *adapter, const char *text);

/* These two return 0 or an errno. Admit each thread that sends: ioperm() is per thread. */
int opmark_adapter_open(struct opmark_adapter *adapter);
int opmark_adapter_admit(const struct opmark_adapter *adapter);
void opmark_adapter_close(struct opmark_adapter *adapter);

/* False if the mark was dropped, because all of the output port's channels are busy. */
bool opmark_adapter_send(const struct opmark_adapter *adapter, enum opmark_kind kind,
			 unsigned int stream, uint64_t value);
