/* The C client library: blocking calls that find a live server and retry by themselves.
 *
 * A client belongs to one thread at a time. Errors are in WAKA_ERROR, and their code is a
 * Waka__Status. Replies are shared messages: release each with message_unref(). */
#pragma once

#include "proto/error.h"
#include "proto/message.h"
#include "waka.pb-c.h"

typedef struct waka_client WakaClient;

/* What is NULL or 0 comes from the environment. */
struct waka_client_options {
    /* $WAKA_SERVER: socket paths and `host:port`, with commas between. /run/waka/waka.sock. */
    const char *servers;
    /* $WAKA_TOKEN, and $WAKA_CA, the path of the cluster's ca.pem. `host:port` needs both. */
    const char *token;
    const char *ca_path;
    /* $WAKA_TIMEOUT, in seconds: how long to keep trying without an answer. 10 s. */
    int64_t timeout_ms;
    /* Optional. A read that times out is then not said to have perhaps taken effect. */
    bool (*is_read)(const Waka__Request *request);
};

/* Checks the options, which may be NULL and are copied. Connects only when it is first called. */
struct waka_client *waka_client_new(const struct waka_client_options *options, GError **error);
void waka_client_free(struct waka_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WakaClient, waka_client_free)

/* Sends a copy of `request` with a tag and, unless it has one, an id. Returns a reply whose status
 * is OK; a refusal is an error with the reply's status and message. Past the timeout the error is
 * STATUS_UNAVAILABLE if the request cannot have taken effect, else STATUS_OUTCOME_UNKNOWN. */
const Waka__Reply *waka_call(struct waka_client *client, const Waka__Request *request,
                             GError **error);

/* The same for many requests, sent without waiting for each other. Every `replies[i]` is set, to a
 * reply whose status tells what waka_call() would have. The timeout counts from the latest answer.
 * After a retry, requests may take effect in another order than this. */
void waka_call_many(struct waka_client *client, const Waka__Request *const *requests, size_t count,
                    const Waka__Reply **replies);
