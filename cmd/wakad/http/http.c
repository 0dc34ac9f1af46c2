#include "cmd/wakad/http/http.h"

#include <microhttpd.h>

#include "proto/transport/socket.h"

enum {
    CONNECTIONS_MAX = 512,
    IDLE_S_MAX = 10,
};

struct http {
    struct MHD_Daemon *daemon;
    const struct http_route *routes;
    void *data;
    uv_poll_t poll;
    uv_timer_t timer;
};

static const char plain_text[] = "text/plain; charset=utf-8";

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               const char *content_type, const char *body)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    const struct http *http = data;
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, plain_text, "only GET and HEAD\n");
    /* An answer to the first call, which has only the headers, would close the connection. */
    if (!*state || *upload_size) {
        *state = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    for (const struct http_route *route = http->routes; route->path; route++) {
        if (g_str_equal(route->path, path)) {
            g_autoptr(GString) body = g_string_new(NULL);
            unsigned status = route->get(http->data, body);
            return respond(connection, status, route->content_type ?: plain_text, body->str);
        }
    }
    return respond(connection, MHD_HTTP_NOT_FOUND, plain_text, "there is no such page\n");
}

static void run(uv_timer_t *timer)
{
    struct http *http = timer->data;
    MHD_run(http->daemon);
    /* At least a millisecond, or libuv would run the timer again before anything else. */
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES)
        uv_timer_start(timer, run, MAX(timeout_ms, 1), 0);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    run(&((struct http *)poll->data)->timer);
}

struct http *http_listen(uv_loop_t *loop, const char *address, const struct http_route *routes,
                         void *data, GError **error)
{
    int fd = socket_listen_tcp(address, error);
    if (fd < 0)
        return NULL;
    g_autofree struct http *http = g_new(struct http, 1);
    *http = (struct http){.routes = routes, .data = data};
    http->daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http, MHD_OPTION_LISTEN_SOCKET,
                         fd, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S_MAX, MHD_OPTION_END);
    if (!http->daemon) {
        set_errno_error(error, "cannot serve HTTP on %s", address);
        return NULL;
    }
    http->poll.data = http->timer.data = http;
    uv_timer_init(loop, &http->timer);
    uv_poll_init(loop, &http->poll,
                 MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&http->poll, UV_READABLE, on_ready);
    return g_steal_pointer(&http);
}

static void on_timer_closed(uv_handle_t *timer)
{
    g_free(timer->data);
}

static void on_poll_closed(uv_handle_t *poll)
{
    struct http *http = poll->data;
    MHD_stop_daemon(http->daemon);
    uv_close((uv_handle_t *)&http->timer, on_timer_closed);
}

void http_close(struct http *http)
{
    if (!http)
        return;
    uv_timer_stop(&http->timer);
    uv_close((uv_handle_t *)&http->poll, on_poll_closed);
}
