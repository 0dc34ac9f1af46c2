/* The servers that a client may use, and its connection to the one whose turn it is. */
#pragma once

#include "proto/client.h"
#include "proto/net/buffered_socket.h"

struct servers {
    GPtrArray *names;
    unsigned current;
    char *token;
    char *ca_path;
    const struct tcp_means *tcp;
    struct trust *trust; /* Made when a TCP address is first tried. */
    struct buffered_socket buffered;
};

struct tcp_means {
    bool (*connect)(struct servers *servers, int64_t deadline_us, GError **error);
    void (*learn_revocations)(struct trust *trust, const Waka__Revocations *sent);
    void (*free_trust)(struct trust *trust);
};

/* As waka_client_new(). `tcp` may be NULL if there is no token, which TCP needs. */
struct waka_client *client_new(const struct waka_client_options *options,
                               const struct tcp_means *tcp, GError **error);

/* Must be followed by servers_clear(), even if it fails. */
bool servers_init(struct servers *servers, const struct waka_client_options *options,
                  GError **error);
void servers_clear(struct servers *servers);

const char *servers_current(const struct servers *servers);

/* Keeps a connection that is still good; a new one has its Hello in the output. Fails with
 * STATUS_DENIED or STATUS_INVALID where trying this server again would not help. Times are those of
 * g_get_monotonic_time(). */
bool servers_connect(struct servers *servers, int64_t deadline_us, GError **error);

/* Takes note of a frame of addresses or revocations. New addresses go to the end of the list. */
void servers_learn(struct servers *servers, const Waka__Frame *frame);

/* Disconnects, and makes it the turn of the next. */
void servers_move_on(struct servers *servers);

/* Waits until the connection is ready for one of poll()'s `events`. */
bool servers_wait(struct servers *servers, short events, int64_t deadline_us, GError **error);

/* Moves the connection of a client whose last call has succeeded into `wire`. */
void client_take_socket(struct waka_client *client, struct buffered_socket *buffered);
