/* What a replica tells a monitoring system: /metrics, /healthz and /readyz. */
#pragma once

#include "cluster.pb-c.h"
#include "entry.pb-c.h"
#include "proto/arena.h"

struct replica;
struct metrics;

struct metrics *metrics_new(struct replica *replica); /* In the replica's arena. */
void metrics_tick(struct metrics *metrics);
void metrics_count(struct metrics *metrics, const Waka__Event *event);
Waka__JobCounts *metrics_job_counts(struct metrics *metrics, struct arena *arena);

struct metrics_page {
    const char *path;
    const char *content_type;
    /* Runs on the loop. Fills `body` and returns the HTTP status. */
    unsigned (*get)(const struct metrics *metrics, GString *body);
};

/* NULL if there is none. */
const struct metrics_page *metrics_page_at(const char *path);
