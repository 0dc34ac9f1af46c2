/* Tells when a descriptor is ready. Unlike a bare uv_poll_t it can be dropped at any moment, and
 * asking again for the same events costs no system call. */
#pragma once

#include <uv.h>

struct watch;

/* `events` are UV_READABLE and UV_WRITABLE. A broken socket is both, so that using it tells why. */
typedef void watch_callback(int events, void *data);

/* Waits for nothing yet. */
struct watch *watch_new(uv_loop_t *loop, int fd, watch_callback *ready, void *data);
void watch_for(struct watch *watch, int events);

/* Must come before the descriptor is closed. */
void watch_free(struct watch *watch);
