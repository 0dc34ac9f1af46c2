#include "cmd/wakad/http/http.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "proto/net/socket.h"

enum {
    CONNECTIONS_MAX = 512,
    IDLE_S_MAX = 10,
    /* Bounds the memory that clients can hold by asking for long answers and not reading them. */
    UNSENT_BYTES_MAX = 512 << 20,
    SHORT_ANSWER_BYTES = 64 << 10,
    PIECE_BYTES = 64 << 10,
};

struct http {
    struct MHD_Daemon *daemon;
    bool is_tls;
    http_handler *handler;
    void *data;
    atomic_size_t unsent_bytes;
};

struct response_body {
    struct http *http;
    GBytes *body;
    struct http_stream rest;
};

static const char *const headers[][2] = {
    {"Allow", "GET, HEAD"},
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
};

struct http_answer http_text(unsigned status, const char *text)
{
    char *line = g_strconcat(text, "\n", NULL);
    return (struct http_answer){status, "text/plain; charset=utf-8",
                                g_bytes_new_take(line, strlen(line))};
}

const char *http_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static void free_response_body(void *data)
{
    struct response_body *response_body = data;
    response_body->http->unsent_bytes -= g_bytes_get_size(response_body->body);
    g_bytes_unref(response_body->body);
    if (response_body->rest.close)
        response_body->rest.close(response_body->rest.data);
    g_free(response_body);
}

static ssize_t read_response_body(void *data, uint64_t position, char *buffer, size_t size)
{
    const struct response_body *response_body = data;
    size_t body_size;
    const char *body = g_bytes_get_data(response_body->body, &body_size);
    if (position < body_size) {
        size = MIN(size, body_size - position);
        memcpy(buffer, body + position, size);
        return (ssize_t)size;
    }
    ssize_t got = response_body->rest.read(response_body->rest.data, buffer, size);
    if (got < 0)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return got ?: MHD_CONTENT_READER_END_OF_STREAM;
}

static struct MHD_Response *response_of(struct http *http, struct http_answer answer)
{
    size_t size;
    const void *body = g_bytes_get_data(answer.body, &size);
    http->unsent_bytes += size;
    struct response_body *response_body =
        new_struct(struct response_body, http, answer.body, answer.rest);
    if (answer.rest.read)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, read_response_body,
                                                 response_body, free_response_body);
    return MHD_create_response_from_buffer_with_free_callback_cls(
        size, (void *)body, free_response_body, response_body);
}

static enum MHD_Result respond(struct http *http, struct MHD_Connection *connection,
                               struct http_answer answer)
{
    if (!answer.rest.read && g_bytes_get_size(answer.body) > SHORT_ANSWER_BYTES &&
        http->unsent_bytes > UNSENT_BYTES_MAX) {
        g_bytes_unref(answer.body);
        answer = http_text(MHD_HTTP_SERVICE_UNAVAILABLE, "too many answers are still being sent");
    }
    struct MHD_Response *response = response_of(http, answer);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    g_autofree char *replica = g_strdup_printf("%" PRIu64, answer.replica_id);
    if (answer.replica_id)
        MHD_add_response_header(response, "Waka-Replica", replica);
    if (answer.status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    struct http *http = data;
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return respond(http, connection,
                       http_text(MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD"));
    /* An answer to the first call, which has only the headers, would close the connection. */
    if (!*state || *upload_size) {
        *state = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    struct http_request request = {connection, path, http->is_tls};
    return respond(http, connection, http->handler(http->data, &request));
}

struct http *http_listen(const char *address, const struct http_identity *identity,
                         http_handler *handler, void *data, GError **error)
{
    int fd = socket_listen_tcp(address, error);
    if (fd < 0)
        return NULL;
    g_autofree struct http *http =
        new_struct(struct http, .is_tls = identity, .handler = handler, .data = data);
    struct MHD_OptionItem tls[] = {
        {identity ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
         identity ? identity->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, identity ? identity->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
    http->daemon = MHD_start_daemon(flags | (identity ? MHD_USE_TLS : 0), 0, NULL, NULL, on_request,
                                    http, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                                    CONNECTIONS_MAX, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S_MAX,
                                    MHD_OPTION_ARRAY, tls, MHD_OPTION_END);
    if (!http->daemon)
        return fail_null(error, FAILED, "cannot serve HTTP on %s", address);
    return g_steal_pointer(&http);
}

void http_free(struct http *http)
{
    if (http)
        MHD_stop_daemon(http->daemon);
    g_free(http);
}
