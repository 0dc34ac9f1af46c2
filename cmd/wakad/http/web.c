#include "cmd/wakad/http/web.h"

#include <arpa/inet.h>
#include <openssl/x509v3.h>

#include "cmd/lib/web/files.h"
#include "cmd/wakad/http/api.h"
#include "cmd/wakad/http/metrics.h"
#include "cmd/wakad/replica.h"
#include "proto/auth/tls.h"
#include "proto/base/idioms.h"

struct web {
    struct replica *replica;
    struct loop_call *loop_call;
    struct api *api;
    struct http *plain, *secure;
    struct http_identity identity;
    X509 *certificate;
};

/* Who may see the page */

static bool is_loopback(int family, const void *address)
{
    const uint8_t *bytes = address;
    if (family == AF_INET)
        return bytes[0] == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK((const struct in6_addr *)address) ||
           (IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)address) && bytes[12] == IN_LOOPBACKNET);
}

static bool came_by_loopback(const struct http_request *request)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } own = {0};
    socklen_t size = sizeof own;
    int fd =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (getsockname(fd, &own.any, &size) != 0)
        return false;
    return own.any.sa_family == AF_INET ? is_loopback(AF_INET, &own.v4.sin_addr)
                                        : is_loopback(AF_INET6, &own.v6.sin6_addr);
}

static bool names_loopback(const char *host)
{
    struct in6_addr address;
    int family = strchr(host, ':') ? AF_INET6 : AF_INET;
    return g_ascii_strcasecmp(host, "localhost") == 0 ||
           (inet_pton(family, host, &address) == 1 && is_loopback(family, &address));
}

/* Another site's page could otherwise read ours, by pointing its own name at this address. Any
 * port will do, because a tunnel may change it. */
static bool has_our_host(const struct web *web, const struct http_request *request)
{
    g_autofree char *url =
        g_strconcat("http://", http_header(request, MHD_HTTP_HEADER_HOST) ?: "", NULL);
    g_autofree char *host = NULL;
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
        return false;
    if (!request->is_tls)
        return names_loopback(host);
    return X509_check_host(web->certificate, host, 0, 0, NULL) == 1 ||
           X509_check_ip_asc(web->certificate, host, 0) == 1;
}

static struct http_answer answer_page(void *data, const struct http_request *request)
{
    const struct web *web = data;
    if (!request->is_tls && !came_by_loopback(request))
        return http_text(MHD_HTTP_FORBIDDEN,
                         "beyond loopback the page needs TLS: set `https` in wakad.conf");
    if (!has_our_host(web, request))
        return http_text(MHD_HTTP_MISDIRECTED_REQUEST,
                         request->is_tls
                             ? "the Host header is not a name in the certificate"
                             : "the Host header is not localhost or a loopback address");
    if (g_str_has_prefix(request->path, API_PREFIX))
        return g_strcmp0(http_header(request, "Sec-Fetch-Site"), "cross-site") == 0
                   ? http_text(MHD_HTTP_FORBIDDEN, "another site's page may not use the API")
                   : api_answer(web->api, request);

    const char *name = request->path + (*request->path == '/');
    const struct page_file *file = page_file_named(*name ? name : "index.html");
    if (!file)
        return http_text(MHD_HTTP_NOT_FOUND, "there is no such page");
    return (struct http_answer){MHD_HTTP_OK, page_file_type(file),
                                g_bytes_new_static(file->bytes, file->size)};
}

/* Metrics and health checks */

struct metrics_request {
    const struct metrics *metrics;
    const struct metrics_page *page;
    GString *body;
    unsigned status;
};

static void run_probe(void *data)
{
    struct metrics_request *probe = data;
    probe->status = probe->page->get(probe->metrics, probe->body);
}

static struct http_answer answer_plain(void *data, const struct http_request *request)
{
    const struct web *web = data;
    const struct metrics_page *page = metrics_page_at(request->path);
    if (!page)
        return answer_page(data, request);
    struct metrics_request probe = {web->replica->metrics, page, g_string_new(NULL),
                                    MHD_HTTP_SERVICE_UNAVAILABLE};
    if (!loop_call_run(web->loop_call, run_probe, &probe))
        g_string_append(probe.body, "this replica is stopping\n");
    return (struct http_answer){probe.status, page->content_type,
                                g_string_free_to_bytes(probe.body)};
}

/* Starting and stopping */

static bool listen_securely(struct web *web, GError **error)
{
    const struct replica_settings *settings = web->replica->settings;
    web->certificate = certificate_load(settings->https_certificate, error);
    g_autoptr(EVP_PKEY) key = web->certificate ? key_load(settings->https_key, error) : NULL;
    if (!key)
        return false;
    if (!X509_check_private_key(web->certificate, key))
        return fail_openssl(error, settings->https_key);
    return g_file_get_contents(settings->https_certificate, &web->identity.certificate, NULL,
                               error) &&
           g_file_get_contents(settings->https_key, &web->identity.key, NULL, error) &&
           (web->secure = http_listen(settings->https, &web->identity, answer_page, web, error));
}

struct web *web_start(struct replica *replica)
{
    struct web *web = new_struct(struct web, replica, loop_call_new(replica->loop));
    web->api = api_new(replica, web->loop_call);

    const struct replica_settings *settings = replica->settings;
    g_autoptr(GError) error = NULL;
    if (settings->http &&
        !(web->plain = http_listen(settings->http, NULL, answer_plain, web, &error)))
        g_warning("no metrics or health checks are served, nor the page: %s", error->message);
    g_clear_error(&error);
    if (settings->https && !listen_securely(web, &error))
        g_warning("the page is not served over TLS: %s", error->message);
    return web;
}

void web_close(struct web *web)
{
    loop_call_close(web->loop_call);
}

void web_free(struct web *web)
{
    http_free(web->plain);
    http_free(web->secure);
    loop_call_free(web->loop_call);
    X509_free(web->certificate);
    g_free(web->identity.certificate);
    g_free(web->identity.key);
    g_free(web);
}
