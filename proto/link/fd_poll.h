/* Tells when a descriptor is ready. Unlike a bare uv_poll_t it can be dropped at any moment, and
 * asking again for the same events costs no system call. */
#pragma once

#include <uv.h>

struct fd_poll;

/* `events` are UV_READABLE and UV_WRITABLE. A broken socket is both, so that using it tells why. */
typedef void fd_poll_callback(int events, void *data);

/* Waits for nothing yet. */
struct fd_poll *fd_poll_new(uv_loop_t *loop, int fd, fd_poll_callback *ready, void *data);
void fd_poll_for(struct fd_poll *fd_poll, int events);

/* Must come before the descriptor is closed. */
void fd_poll_free(struct fd_poll *fd_poll);
