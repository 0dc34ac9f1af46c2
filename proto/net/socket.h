/* Opening sockets. Every descriptor from here is non-blocking and closed on exec; -1 is failure. */
#pragma once

#include <netdb.h>

#include "proto/error.h"

/* Where users find the replica or the agent of their host. */
#define DEFAULT_SOCKET "/run/waka/waka.sock"

/* Splits `host:port` or `[IPv6]:port`. `host` is to be freed; either may be NULL. */
bool address_split(const char *address, char **host, unsigned *port, GError **error);

/* The same, but the port may be 0, for any that is free. */
bool listen_address_split(const char *address, char **host, GError **error);

/* Blocks while the resolver works. The host `*` is every interface. */
typedef struct addrinfo AddressList;
struct addrinfo *address_resolve(const char *address, GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

/* `path` may be longer than a socket address can hold. */
int socket_listen_unix(const char *path, GError **error);
int socket_connect_unix(const char *path, GError **error);

int socket_listen_tcp(const char *address, GError **error);

/* Only begins to connect. Once the socket is writable, socket_connected() tells how it went. */
int socket_connect_tcp(const struct addrinfo *address, GError **error);
bool socket_connected(int fd, GError **error);

/* Sends without delay, and notices within a quarter of a minute that the peer's host is gone. */
void socket_tune_tcp(int fd);

/* The numeric `host:port` of the other end, to free. */
char *socket_peer_address(int fd);
