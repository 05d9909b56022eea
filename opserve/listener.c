// SPDX-License-Identifier: GPL-2.0-or-later
#include "opserve/listener.h"

#include "libop/base/util.h"

#include <arpa/inet.h>
#include <sys/socket.h>

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse_address(const char *host, int port, union address *address)
{
	*address = (union address){ .v6 = { .sin6_family = AF_INET6, .sin6_port = htons(port) } };
	if (inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1)
		return true;
	address->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
	return inet_pton(AF_INET, host, &address->v4.sin_addr) == 1;
}

static bool is_loopback(const union address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Fills in the port, if the kernel chose it. */
static int listen_at(union address *address)
{
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(*address);

	if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
			bind(fd, &address->any, size) || listen(fd, SOMAXCONN) ||
			getsockname(fd, &address->any, &size)))
		op_close(&fd);
	return fd;
}

bool listener_open(struct listener *listener, const char *where, bool loopback_only, GError **error)
{
	g_autofree char *url = g_strconcat("http://", where, NULL), *host = NULL;
	union address address;
	int port;

	if (strpbrk(where, "/?#@") ||
	    !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port < 0 ||
	    !parse_address(host, port, &address))
		return op_fail(
			error, OP_ERROR_INPUT,
			"bad --listen \"%s\"; give ADDRESS:PORT, as in 0.0.0.0:8732 or [::1]:0",
			where);
	if (loopback_only && !is_loopback(&address))
		return op_fail(
			error, OP_ERROR_INPUT,
			"--no-token would show the profiles to the network; use --token-file");
	listener->fd = listen_at(&address);
	if (listener->fd < 0)
		return op_fail(error, OP_ERROR_SYSTEM,
			       "cannot listen at %s: %s; choose another place with --listen", where,
			       g_strerror(errno));
	listener->port = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port
								: address.v6.sin6_port);

	g_autofree char *bound = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host,
					    (int)listener->port, "/", NULL, NULL);

	g_strlcpy(listener->url, bound, sizeof(listener->url));
	return true;
}
