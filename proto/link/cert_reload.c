#include "proto/link/cert_reload.h"

#include <stdlib.h>

#include "proto/auth/roots.h"
#include "proto/link/link.h"

enum {
    /* Two calls of stat(). An inotify instance each would cap a local cluster at 128 daemons. */
    LOOK_MS = 2000,
    DAY_S = 24 * 60 * 60,
    WARNING_DAYS = 30,
};

static char *date_text(int64_t time_s)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(time_s);
    return g_date_time_format_iso8601(time);
}

char *expiry_warning(const struct identity *identity, int64_t now_s)
{
    if (identity->expires_s - now_s >= (int64_t)WARNING_DAYS * DAY_S)
        return NULL;
    g_autofree char *date = date_text(identity->expires_s);
    g_autofree char *holder = identity_text(identity);
    return g_strdup_printf("the certificate of %s %s %s; `waka renew` makes a new one", holder,
                           identity->expires_s > now_s ? "expires" : "expired", date);
}

static void look(uv_timer_t *timer)
{
    struct cert_reload *reload = timer->data;
    const struct identity *identity = credentials_identity(reload->credentials);
    g_autoptr(GError) error = NULL;
    if (credentials_reload(reload->credentials, &error)) {
        g_autofree char *date = date_text(identity->expires_s);
        g_message("took up new files: the certificate lasts until %s, and %s trusted", date,
                  credentials_roots(reload->credentials)->certificates->len > 1
                      ? "two authorities are"
                      : "one authority is");
        reload->warned_s = 0;
        if (reload->renewed)
            reload->renewed(reload->data);
        links_review();
    } else if (error) {
        g_warning("the old certificate stays in use: %s", error->message);
    }

    int64_t now_s = credentials_now_s(reload->credentials);
    g_autofree char *warning = expiry_warning(identity, now_s);
    if (warning && llabs(now_s - reload->warned_s) >= DAY_S) {
        reload->warned_s = now_s;
        g_warning("%s", warning);
    }
}

void cert_reload_start(struct cert_reload *reload, uv_loop_t *loop, struct credentials *credentials,
                       void (*renewed)(void *data), void *data)
{
    *reload = (struct cert_reload){.credentials = credentials, .renewed = renewed, .data = data};
    uv_timer_init(loop, &reload->timer);
    reload->timer.data = reload;
    uv_timer_start(&reload->timer, look, 0, LOOK_MS);
}

void cert_reload_close(struct cert_reload *reload)
{
    uv_close((uv_handle_t *)&reload->timer, NULL);
}
