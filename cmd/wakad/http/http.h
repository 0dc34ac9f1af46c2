/* A read-only HTTP server on the event loop. Its sockets never block, so a client that stalls costs
 * only a connection, until that times out. */
#pragma once

#include <glib.h>
#include <uv.h>

struct http_route {
    const char *path;
    const char *content_type;
    /* Runs on the loop, so it must be quick. Fills `body` and returns the status. */
    unsigned (*get)(void *data, GString *body);
};

struct http;

/* `routes` ends with a row of zeros, and is not copied. */
struct http *http_listen(uv_loop_t *loop, const char *address, const struct http_route *routes,
                         void *data, GError **error);

/* Ends every connection. Accepts NULL. */
void http_close(struct http *http);
