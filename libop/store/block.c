// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/store/block.h"

#include <unistd.h>
#include <zlib.h>

#define COMPRESSION_LEVEL 3
#define SEARCH_WINDOW 4096

static const uint8_t magic[4] = { 0x89, 'O', 'P', 'M' };

/* Little-endian. Every version keeps this layout, so that a newer file can be told from damage. */
struct header {
	uint8_t magic[4];
	uint16_t version, type;
	uint32_t sequence, raw_size, stored_size, checksum;
};

G_STATIC_ASSERT(sizeof(struct header) == OP_BLOCK_HEADER_SIZE);

static uint32_t checksum(const struct header *header, const uint8_t *payload, size_t size)
{
	uLong crc = crc32(0, (const Bytef *)header, offsetof(struct header, checksum));

	return GUINT32_TO_LE(size ? crc32(crc, payload, size) : crc);
}

void op_columns_init(GString **columns, size_t nr_columns)
{
	for (size_t i = 0; i < nr_columns; i++)
		columns[i] = g_string_new(NULL);
}

void op_columns_clear(GString **columns, size_t nr_columns)
{
	for (size_t i = 0; i < nr_columns; i++)
		g_string_free(columns[i], true);
}

size_t op_columns_size(GString *const *columns, size_t nr_columns)
{
	size_t size = 0;

	for (size_t i = 0; i < nr_columns; i++)
		size += columns[i]->len;
	return size;
}

static void append_frame(GByteArray *block, ZSTD_CCtx *zstd, const GString *column)
{
	size_t start = block->len, room = ZSTD_compressBound(column->len);

	g_byte_array_set_size(block, start + room);

	size_t size = ZSTD_compressCCtx(zstd, block->data + start, room, column->str, column->len,
					COMPRESSION_LEVEL);

	/* Only a lack of memory gets here, which is fatal throughout GLib. */
	if (ZSTD_isError(size))
		g_error("cannot compress: %s", ZSTD_getErrorName(size));
	g_byte_array_set_size(block, start + size);
}

GByteArray *op_block_pack(ZSTD_CCtx *zstd, enum op_block_type type, GString **columns,
			  size_t nr_columns)
{
	struct header header = {
		.version = GUINT16_TO_LE(OP_FORMAT_VERSION),
		.type = GUINT16_TO_LE(type),
		.raw_size = GUINT32_TO_LE(op_columns_size(columns, nr_columns)),
	};
	GByteArray *block = g_byte_array_set_size(g_byte_array_new(), sizeof(header));

	for (size_t i = 0; i < nr_columns; i++) {
		append_frame(block, zstd, columns[i]);
		g_string_truncate(columns[i], 0);
	}
	memcpy(header.magic, magic, sizeof(magic));
	header.stored_size = GUINT32_TO_LE(block->len - sizeof(header));
	memcpy(block->data, &header, sizeof(header));
	return block;
}

void op_block_seal(GByteArray *block, uint32_t sequence)
{
	struct header *header = (struct header *)block->data;

	header->sequence = GUINT32_TO_LE(sequence);
	header->checksum =
		checksum(header, block->data + sizeof(*header), block->len - sizeof(*header));
}

void op_block_reader_init(struct op_block_reader *reader, int fd, uint64_t file_size)
{
	*reader = (struct op_block_reader){
		.fd = fd,
		.file_size = file_size,
		/* Without a bound, a file full of false headers would take quadratic time. */
		.search_budget = 2 * (file_size + OP_MAX_BLOCK_SIZE),
		.zstd = ZSTD_createDCtx(),
		.stored = g_byte_array_sized_new(SEARCH_WINDOW),
		.raw = g_byte_array_sized_new(SEARCH_WINDOW),
	};
}

void op_block_reader_clear(struct op_block_reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	g_clear_pointer(&reader->stored, g_byte_array_unref);
	g_clear_pointer(&reader->raw, g_byte_array_unref);
}

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

static void take_header(struct op_block_reader *reader, const struct header *header,
			uint64_t offset)
{
	reader->version = GUINT16_FROM_LE(header->version);
	reader->type = GUINT16_FROM_LE(header->type);
	reader->sequence = GUINT32_FROM_LE(header->sequence);
	reader->raw_size = GUINT32_FROM_LE(header->raw_size);
	reader->end = offset + sizeof(*header) + GUINT32_FROM_LE(header->stored_size);
}

static bool read_header(const struct op_block_reader *reader, struct header *header,
			uint64_t offset)
{
	return offset + sizeof(*header) <= reader->file_size &&
	       read_at(reader->fd, header, sizeof(*header), offset) &&
	       !memcmp(header->magic, magic, sizeof(magic));
}

bool op_block_peek(struct op_block_reader *reader, uint64_t offset)
{
	struct header header, next;

	if (!read_header(reader, &header, offset))
		return false;
	take_header(reader, &header, offset);
	return read_header(reader, &next, reader->end) &&
	       GUINT32_FROM_LE(next.sequence) == reader->sequence + 1;
}

enum op_block_state op_block_read(struct op_block_reader *reader, uint64_t offset)
{
	uint64_t payload = offset + OP_BLOCK_HEADER_SIZE;
	struct header header;

	if (payload > reader->file_size)
		return OP_BLOCK_TORN;
	if (!read_header(reader, &header, offset))
		return OP_BLOCK_DAMAGED;

	uint32_t size = GUINT32_FROM_LE(header.stored_size);

	if (size > OP_MAX_BLOCK_SIZE)
		return OP_BLOCK_DAMAGED;
	if (payload + size > reader->file_size)
		return OP_BLOCK_TORN;

	g_byte_array_set_size(reader->stored, size);
	if (!read_at(reader->fd, reader->stored->data, size, payload) ||
	    header.checksum != checksum(&header, reader->stored->data, size)) {
		reader->search_budget -= MIN(size, reader->search_budget);
		return OP_BLOCK_DAMAGED;
	}
	take_header(reader, &header, offset);
	return OP_BLOCK_INTACT;
}

bool op_block_search(struct op_block_reader *reader, uint64_t *offset)
{
	uint8_t window[SEARCH_WINDOW];

	/* Windows overlap, as a magic number may straddle two. */
	for (uint64_t base = *offset + 1; base + OP_BLOCK_HEADER_SIZE <= reader->file_size;
	     base += sizeof(window) - (sizeof(magic) - 1)) {
		size_t size = MIN(sizeof(window), reader->file_size - base);

		if (!read_at(reader->fd, window, size, base))
			return false;
		for (const uint8_t *at = window;
		     (at = memmem(at, window + size - at, magic, sizeof(magic))); at++) {
			if (!reader->search_budget)
				return false;
			if (op_block_read(reader, base + (at - window)) == OP_BLOCK_INTACT) {
				*offset = base + (at - window);
				return true;
			}
		}
	}
	return false;
}

bool op_block_unpack(struct op_block_reader *reader, struct op_cursor *columns, size_t nr_columns)
{
	if (reader->raw_size > OP_MAX_BLOCK_SIZE)
		return false;
	g_byte_array_set_size(reader->raw, reader->raw_size);

	const uint8_t *in = reader->stored->data, *in_end = in + reader->stored->len;
	uint8_t *out = reader->raw->data, *out_end = out + reader->raw_size;

	for (size_t i = 0; i < nr_columns; i++) {
		size_t stored = ZSTD_findFrameCompressedSize(in, in_end - in);

		if (ZSTD_isError(stored))
			return false;

		size_t raw = ZSTD_decompressDCtx(reader->zstd, out, out_end - out, in, stored);

		if (ZSTD_isError(raw))
			return false;
		columns[i] = (struct op_cursor){ .next = out, .end = out + raw };
		in += stored;
		out += raw;
	}
	return true;
}
