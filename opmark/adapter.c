// SPDX-License-Identifier: MIT
#include "opmark/adapter.h"

#include "opmark/cpu.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789abcdef"
#define CHANNELS_PATH "/run/opmark.port-XXXX"
#define LEASE_CYCLES (INT64_C(1) << 32) /* a second or two; a frame takes microseconds */

/*
 * Each channel is 0, or leased since that stamp. A sender may be killed in mid-frame, and its pid
 * would mean nothing in another namespace, so leases run out instead.
 */
struct opmark_channels {
	uint64_t leases[OPMARK_NR_CHANNELS];
};

/* Decimal, or hex after 0x. A signal handler may not call strtoull(). */
static bool parse_number(const char *text, uint64_t limit, uint64_t *number)
{
	unsigned int base = text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 16 : 10;
	const char *first = base == 16 ? text + 2 : text;

	*number = 0;
	for (text = first; *text; text++) {
		const char *digit = memchr(DIGITS, *text >= 'A' ? *text | 0x20 : *text, base);

		if (!digit || *number > (limit - (digit - DIGITS)) / base)
			return false;
		*number = *number * base + (digit - DIGITS);
	}
	return text > first;
}

static const char *parse_bus(struct opmark_adapter *adapter, const char *text)
{
	const char *at = strrchr(text, '@');

	if (at && strchr(at, '/')) /* a directory such as soc@0 */
		at = NULL;
	size_t length = at ? (size_t)(at - text) : strlen(text);

	adapter->kind = OPMARK_ADAPTER_BUS;
	if (!length)
		return "the bus has no file; name a device's window, as in bus:/dev/uio0";
	if (length >= sizeof(adapter->path))
		return "the bus's file name is too long; use a link to it";
	memcpy(adapter->path, text, length);
	if (at && !parse_number(at + 1, INT64_MAX - OPMARK_BUS_WINDOW, &adapter->offset))
		return "the offset is not a number of bytes; write it like @4096 or @0x1000";
	if (adapter->offset % OPMARK_BUS_WINDOW)
		return "the offset is not aligned; use a multiple of 256 (0x100)";
	return NULL;
}

static const char *parse_port(struct opmark_adapter *adapter, enum opmark_adapter_kind kind,
			      const char *text)
{
	uint64_t port;

	if (!parse_number(text, UINT16_MAX, &port))
		return "the port is not a number from 0 to 0xffff; write it like 0x80";
	adapter->kind = kind;
	adapter->port = port;
	return NULL;
}

/* What follows "WORD:" in the text, or NULL if it starts otherwise. */
static const char *argument_of(const char *word, const char *text)
{
	size_t length = strlen(word);

	if (strncmp(text, word, length))
		return NULL;
	if (!text[length])
		return "";
	return text[length] == ':' ? text + length + 1 : NULL;
}

const char *opmark_adapter_parse(struct opmark_adapter *adapter, const char *text)
{
	const char *argument;

	memset(adapter, 0, sizeof(*adapter));
	if (!strcmp(text, "memory"))
		return NULL;
	if ((argument = argument_of("bus", text)))
		return parse_bus(adapter, argument);
	if ((argument = argument_of("output", text)))
		return parse_port(adapter, OPMARK_ADAPTER_OUTPUT, argument);
	if ((argument = argument_of("direct", text)))
		return parse_port(adapter, OPMARK_ADAPTER_DIRECT, argument);
	return "there is no such adapter; use memory, bus:FILE[@OFFSET], output:PORT or direct:PORT";
}

static int map_window(struct opmark_adapter *adapter, int fd)
{
	size_t within = adapter->offset % getpagesize();
	struct stat status;

	if (fstat(fd, &status))
		return errno;
	/* A store beyond the end of a file would raise SIGBUS, or go nowhere. */
	if (S_ISREG(status.st_mode) &&
	    adapter->offset + OPMARK_BUS_WINDOW > (uint64_t)status.st_size)
		return ENXIO;

	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			  adapter->offset - within);

	if (page == MAP_FAILED)
		return errno;
	adapter->window = (uint64_t *)(page + within);
	return 0;
}

static int map_channels(struct opmark_adapter *adapter, int fd)
{
	/* Whoever comes second sets the same size, which changes nothing. */
	if (ftruncate(fd, sizeof(*adapter->channels)))
		return errno;

	void *channels =
		mmap(NULL, sizeof(*adapter->channels), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (channels == MAP_FAILED)
		return errno;
	adapter->channels = channels;
	return 0;
}

static int map_file(struct opmark_adapter *adapter, const char *path, int flags,
		    int (*map)(struct opmark_adapter *adapter, int fd))
{
	int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0600);

	if (fd < 0)
		return errno;

	int error = map(adapter, fd);

	close(fd);
	return error;
}

static int open_channels(struct opmark_adapter *adapter)
{
	char path[] = CHANNELS_PATH;

	for (int i = 0; i < 4; i++)
		path[sizeof(path) - 2 - i] = DIGITS[adapter->port >> 4 * i & 0xf];
	return map_file(adapter, path, O_CREAT | O_NOFOLLOW, map_channels);
}

int opmark_adapter_open(struct opmark_adapter *adapter)
{
	/* O_SYNC asks /dev/mem for an uncached mapping. */
	if (adapter->kind == OPMARK_ADAPTER_BUS)
		return map_file(adapter, adapter->path, O_SYNC, map_window);

	int error = opmark_adapter_admit(adapter);

	return !error && adapter->kind == OPMARK_ADAPTER_OUTPUT ? open_channels(adapter) : error;
}

int opmark_adapter_admit(const struct opmark_adapter *adapter)
{
	bool port =
		adapter->kind == OPMARK_ADAPTER_OUTPUT || adapter->kind == OPMARK_ADAPTER_DIRECT;

	return port ? cpu_admit_to_port(adapter->port) : 0;
}

void opmark_adapter_close(struct opmark_adapter *adapter)
{
	if (adapter->window)
		munmap((char *)adapter->window - adapter->offset % getpagesize(), getpagesize());
	if (adapter->channels)
		munmap(adapter->channels, sizeof(*adapter->channels));
	adapter->window = NULL;
	adapter->channels = NULL;
}

static bool replace_lease(uint64_t *lease, uint64_t old, uint64_t new)
{
	return __atomic_compare_exchange_n(lease, &old, new, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

/* A free channel; failing that, one whose lease has run out; failing that, -1. */
static int lease_channel(struct opmark_channels *channels, uint64_t now)
{
	for (int i = 0; i < OPMARK_NR_CHANNELS; i++)
		if (replace_lease(&channels->leases[i], 0, now))
			return i;
	for (int i = 0; i < OPMARK_NR_CHANNELS; i++) {
		uint64_t since = __atomic_load_n(&channels->leases[i], __ATOMIC_RELAXED);
		int64_t age = now - since; /* far below 0 if a suspend has reset the counter */

		if ((age > LEASE_CYCLES || age < -LEASE_CYCLES) &&
		    replace_lease(&channels->leases[i], since, now))
			return i;
	}
	return -1;
}

static bool send_frame(const struct opmark_adapter *adapter, uint8_t slot, uint64_t value)
{
	unsigned __int128 frame = (unsigned __int128)slot << 64 | value;
	uint64_t now = cpu_stamp() | 1;
	int channel = lease_channel(adapter->channels, now);

	if (channel < 0)
		return false;

	uint64_t *lease = &adapter->channels->leases[channel];

	frame = frame << 8 | opmark_frame_check(slot, value);
	cpu_write_port(adapter->port, OPMARK_FRAME_START + channel);
	for (int i = OPMARK_FRAME_NIBBLES - 1; i >= 0; i--) {
		/* A sender that was stopped for long must keep out of its successor's frame. */
		if (__atomic_load_n(lease, __ATOMIC_RELAXED) != now)
			return false;
		cpu_write_port(adapter->port, channel << 4 | (uint8_t)(frame >> 4 * i & 0xf));
	}
	replace_lease(lease, now, 0);
	return true;
}

static void send_code(uint16_t port, enum opmark_kind kind, unsigned int stream, uint64_t value)
{
	uint8_t low = value & OPMARK_DIRECT_MASK;

	if (kind == OPMARK_KIND_EVENT)
		cpu_write_port(port, stream << OPMARK_DIRECT_STREAM_SHIFT | low);
	else if (kind == OPMARK_KIND_BEGIN)
		cpu_write_port(port, OPMARK_DIRECT_BEGIN | low);
	else if (kind == OPMARK_KIND_END)
		cpu_write_port(port, OPMARK_DIRECT_END | low);
	else if (kind == OPMARK_KIND_SYNC)
		cpu_write_port(port, OPMARK_DIRECT_SYNC | (value & OPMARK_DIRECT_SYNC_MASK));
}

bool opmark_adapter_send(const struct opmark_adapter *adapter, enum opmark_kind kind,
			 unsigned int stream, uint64_t value)
{
	if (adapter->kind == OPMARK_ADAPTER_OUTPUT)
		return send_frame(adapter, OPMARK_SLOT(kind, stream), value);
	if (adapter->kind == OPMARK_ADAPTER_BUS)
		adapter->window[OPMARK_SLOT(kind, stream)] = value;
	else if (adapter->kind == OPMARK_ADAPTER_DIRECT)
		send_code(adapter->port, kind, stream, value);
	return true;
}
