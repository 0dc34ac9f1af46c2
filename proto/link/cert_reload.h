/* Has a daemon take up a new certificate as soon as its files are replaced, and warn in its log,
 * daily, while the present one is near its end. */
#pragma once

#include <uv.h>

#include "proto/auth/credentials.h"

/* Its owner keeps it in place until the loop has ended. */
struct cert_reload {
    uv_timer_t timer;
    struct credentials *credentials;
    void (*renewed)(void *data); /* May be NULL. */
    void *data;
    int64_t warned_s;
};

void cert_reload_start(struct cert_reload *cert_reload, uv_loop_t *loop,
                       struct credentials *credentials, void (*renewed)(void *data), void *data);
void cert_reload_close(struct cert_reload *cert_reload);

/* Words for the operator, to be freed, if the certificate has under 30 days left; else NULL. */
char *expiry_warning(const struct identity *identity, int64_t now_s);
