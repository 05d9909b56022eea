// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/http.h"

#include "libop/base/util.h"
#include "opserve/routes.h"
#include "opserve/token.h"

#include <microhttpd.h>
#include <sys/stat.h>

#define MAX_CONNECTIONS 64
#define MAX_HEAD_SIZE (32 << 10)
#define IDLE_SECONDS 10
#define BEARER "Bearer "
#define TOKEN_PARAMETER "token"

#define PAGE_POLICY                                                                                \
	"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "            \
	"img-src data:; form-action 'self'; base-uri 'none'; require-trusted-types-for 'script'"

struct request {
	const struct site *site;
	struct MHD_Connection *connection;
	GString *words; /* for the reporter */
	bool has_nul;
};

static const char *look_up(const struct request *request, enum MHD_ValueKind kind, const char *name)
{
	return MHD_lookup_connection_value(request->connection, kind, name);
}

static enum MHD_Result respond(const struct request *request, unsigned int status,
			       const char *content_type, struct MHD_Response *response)
{
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type", content_type);
	MHD_add_response_header(response, "Cache-Control", "no-store");
	MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, "X-Frame-Options", "DENY");
	MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");

	enum MHD_Result result = MHD_queue_response(request->connection, status, response);

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(const struct request *request, unsigned int status, const char *cause)
{
	g_autofree char *safe = op_printable(cause), *line = g_strconcat(safe, "\n", NULL);
	struct MHD_Response *response =
		MHD_create_response_from_buffer(strlen(line), line, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	if (status == MHD_HTTP_UNAUTHORIZED)
		MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
	else if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, "Allow", "GET, HEAD");
	else if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
		MHD_add_response_header(response, "Retry-After", "1");
	/* With this, pprof shows the cause. */
	MHD_add_response_header(response, "X-Go-Pprof", "1");
	return respond(request, status, "text/plain; charset=utf-8", response);
}

/* A web site can point a name of its own at us, but not an address. The port may be a tunnel's. */
static bool is_for_us(const struct request *request)
{
	const char *header = look_up(request, MHD_HEADER_KIND, "Host");
	g_autofree char *url = g_strconcat("http://", header, NULL), *host = NULL;
	const GPtrArray *names = request->site->hosts;

	if (!header || strpbrk(header, "/?#@") ||
	    !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
		return false;
	for (guint i = 0; i < names->len; i++)
		if (!g_ascii_strcasecmp(host, names->pdata[i]))
			return true;
	return !g_ascii_strcasecmp(host, "localhost") || g_hostname_is_ip_address(host);
}

static bool is_allowed(const struct request *request)
{
	const char *token = request->site->token;
	const char *header = look_up(request, MHD_HEADER_KIND, "Authorization") ?: "";

	return !token ||
	       (!g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) &&
		token_matches(token, header + strlen(BEARER))) ||
	       token_matches(token, look_up(request, MHD_GET_ARGUMENT_KIND, TOKEN_PARAMETER));
}

/* The page's links carry the token. A cookie would also go to other users' ports of this host. */
static enum MHD_Result send_page(const struct request *request, const struct route *route)
{
	g_autoptr(GString) text = g_string_new(route->text);

	g_string_replace(text, "YOUR-TOKEN", request->site->token ?: "", 0);

	struct MHD_Response *response =
		MHD_create_response_from_buffer(text->len, text->str, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Security-Policy", PAGE_POLICY);
	return respond(request, MHD_HTTP_OK, route->content_type, response);
}

static enum MHD_Result add_word(void *context, enum MHD_ValueKind kind, const char *name,
				size_t name_size, const char *value, size_t value_size)
{
	struct request *request = context;

	request->has_nul |= strlen(name) != name_size || (value && strlen(value) != value_size);
	if ((*name || value) && !g_str_equal(name, TOKEN_PARAMETER))
		g_string_append_printf(request->words, "%s=%s%c", name, value ?: "", '\0');
	return MHD_YES;
}

static enum MHD_Result send_report(struct request *request, const struct route *route)
{
	g_autoptr(GString) words = g_string_new_len(route->path, (gssize)strlen(route->path) + 1);
	struct verdict verdict;
	struct stat file;

	request->words = words;
	MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, add_word, request);
	if (request->has_nul)
		return refuse(request, MHD_HTTP_BAD_REQUEST, "the query holds %00; leave that out");
	if (words->len > MAX_REQUEST_SIZE)
		return refuse(
			request, MHD_HTTP_URI_TOO_LONG,
			"the URL is over " G_STRINGIFY(MAX_REQUEST_SIZE) " bytes; use a glob");

	op_autoclose int body = reporter_ask(request->site->reporter, words, &verdict);

	if (body < 0)
		return refuse(request, verdict.status, verdict.cause);

	struct MHD_Response *response =
		fstat(body, &file) ? NULL : MHD_create_response_from_fd64(file.st_size, body);

	if (response)
		body = -1;
	return respond(request, MHD_HTTP_OK, route->content_type, response);
}

/* Answers as soon as the head is there, so the library reads no body and then closes. */
static enum MHD_Result answer(void *site, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	struct request request = { .site = site, .connection = connection };
	const struct route *route = route_find(path);

	if (!is_for_us(&request))
		return refuse(&request, MHD_HTTP_MISDIRECTED_REQUEST,
			      "unknown Host; use an address, or give opserve the name with --host");
	if (!is_allowed(&request))
		return refuse(
			&request, MHD_HTTP_UNAUTHORIZED,
			"the token is missing or wrong; open the URL that opserve printed, or send it as a bearer token");
	if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
		return refuse(&request, MHD_HTTP_METHOD_NOT_ALLOWED,
			      "opserve is read-only; use GET or HEAD");
	if (!route)
		return refuse(&request, MHD_HTTP_NOT_FOUND, "no such path; see man opserve");
	return route->text ? send_page(&request, route) : send_report(&request, route);
}

http_server *http_start(const struct site *site, GError **error)
{
	/* clang-format off */
	http_server *server = MHD_start_daemon(
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
		NULL, NULL, answer, (void *)site,
		MHD_OPTION_LISTEN_SOCKET, site->listener.fd,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned int)MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEAD_SIZE,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned int)IDLE_SECONDS,
		MHD_OPTION_END);
	/* clang-format on */

	if (!server)
		op_set_errno_error(error, "cannot start the HTTP server");
	return server;
}

void http_stop(http_server *server)
{
	MHD_stop_daemon(server);
}
