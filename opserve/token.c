// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/token.h"

#include "libop/base/util.h"
#include "libop/store/session_access.h"
#include "libop/store/session_path.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* It must stand unescaped in a URL, a page and a header. */
#define TOKEN_PATTERN "^[A-Za-z0-9._~-]{16,256}\\z"
#define MAX_FILE_SIZE 512

static char *draw_token(GError **error)
{
	uint64_t bits[2];

	if (getrandom(bits, sizeof(bits), 0) == sizeof(bits))
		return g_strdup_printf("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
	op_set_errno_error(error, "cannot draw a token");
	return NULL;
}

static bool create_if_missing(const char *path, GError **error)
{
	g_autofree char *token = draw_token(error);

	if (!token)
		return false;

	op_autoclose int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return (fd < 0 ? errno == EEXIST : op_write_all(fd, token, strlen(token))) ||
	       op_fail_errno(error, "cannot make the token file %s", path);
}

static bool read_private(const char *path, char *text, size_t size, GError **error)
{
	op_autoclose int found = op_path_open(AT_FDCWD, path);
	struct stat file;

	if (found < 0 || fstat(found, &file))
		return op_fail(error, OP_ERROR_SYSTEM, "cannot open the token file %s: %s", path,
			       op_path_strerror(errno));
	if (!S_ISREG(file.st_mode) || op_access_is_stranger(file.st_uid))
		return op_fail(error, OP_ERROR_PERMISSION,
			       "the token file %s is not a plain file of yours; name another",
			       path);
	if (file.st_mode & S_IRWXO)
		return op_fail(error, OP_ERROR_PERMISSION,
			       "the token file %s is open to every user; run chmod o= on it", path);

	op_autoclose int fd = op_reopen(found, O_RDONLY);

	return (fd >= 0 && read(fd, text, size) >= 0) ||
	       op_fail_errno(error, "cannot read the token file %s", path);
}

char *token_get(const char *path, GError **error)
{
	char text[MAX_FILE_SIZE + 1] = "";

	if (!path)
		return draw_token(error);
	if (!create_if_missing(path, error) || !read_private(path, text, MAX_FILE_SIZE, error))
		return NULL;
	if (g_regex_match_simple(TOKEN_PATTERN, g_strstrip(text), G_REGEX_RAW, 0))
		return g_strdup(text);
	op_fail(error, OP_ERROR_INPUT,
		"%s holds no token of 16 to 256 letters, digits and ._~-; remove it to have one made",
		path);
	return NULL;
}

bool token_matches(const char *token, const char *offered)
{
	size_t length = strlen(token);
	volatile unsigned char difference = 0;

	if (!offered || strlen(offered) != length)
		return false;
	for (size_t i = 0; i < length; i++)
		difference |= token[i] ^ offered[i];
	return !difference;
}
