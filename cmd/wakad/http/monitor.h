/* What a replica tells a monitoring system: /metrics, /healthz and /readyz. */
#pragma once

#include <glib.h>

#include "entry.pb-c.h"

struct replica;
struct monitor;

struct monitor *monitor_new(struct replica *replica);
void monitor_free(struct monitor *monitor);
void monitor_count(struct monitor *monitor, const Waka__Event *event);

struct monitor_page {
    const char *path;
    const char *content_type;
    /* Runs on the loop. Fills `body` and returns the HTTP status. */
    unsigned (*get)(const struct monitor *monitor, GString *body);
};

/* NULL if there is none. */
const struct monitor_page *monitor_page_at(const char *path);
