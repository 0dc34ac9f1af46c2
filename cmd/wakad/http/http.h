/* A read-only HTTP server. Each connection has a thread, so neither a long answer nor a client that
 * stalls costs the event loop anything. */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>

struct http_request {
    struct MHD_Connection *connection;
    const char *path;
    bool is_tls;
};

/* The end of an answer that is still being made. */
struct http_stream {
    /* Waits for more. Returns 0 at the end, or -1 to break off so that the client sees a fault. */
    ssize_t (*read)(void *data, char *buffer, size_t size);
    void (*close)(void *data);
    void *data;
};

struct http_answer {
    unsigned status;
    const char *content_type;
    GBytes *body;
    uint64_t replica_id;     /* Unless it is 0, for the header Waka-Replica. */
    struct http_stream rest; /* Follows the body, if it is set. */
};

/* Runs on the connection's thread. */
typedef struct http_answer http_handler(void *data, const struct http_request *request);

/* The contents of PEM files. They must outlive the server. */
struct http_identity {
    char *certificate, *key;
};

struct http;

/* Without an identity it speaks plain HTTP. */
struct http *http_listen(const char *address, const struct http_identity *identity,
                         http_handler *handler, void *data, GError **error);

/* Ends every connection, and waits for the handlers that are running. Accepts NULL. */
void http_free(struct http *http);

/* A line of plain text. */
struct http_answer http_text(unsigned status, const char *text);

/* NULL if the request has none. */
const char *http_header(const struct http_request *request, const char *name);
