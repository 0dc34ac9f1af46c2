/* A picture of resources against time: rows, which are nodes or pools of licences, and bars on
 * them. A live cluster and a simulation both make one. docs/user/web.md describes its JSON. */
#pragma once

#include <stdio.h>

#include "proto/arena.h"
#include "sched/model/window.h"
#include "waka.pb-c.h"

struct row {
    const char *name;
    bool is_pool;
    uint32_t capacity; /* Processors or tokens. */
};

/* The same amount on each of some neighbouring rows. */
struct strip {
    unsigned first_row, rows;
    uint32_t amount;
};

enum bar_kind {
    BAR_RUNNING,
    BAR_PLANNED,
    BAR_SUSPENDED,
    BAR_COMPLETED,
    BAR_RESERVATION,
    BAR_DOWN,
    BAR_OFFLINE,
    BAR_KINDS
};

struct bar {
    enum bar_kind kind;
    struct span span;
    GArray *strips;
    const char *id;                                /* Of the job, reservation or node. */
    const char *name, *user, *queue, *reservation; /* Only of a job. */
};

struct chart {
    GArray *rows;
    GPtrArray *bars;

    /* Private. */
    GHashTable *node_rows, *pool_rows;
    GStringChunk *texts;
};

/* It lasts as long as the arena. All that is added to it is copied. */
struct chart *chart_new(struct arena *arena);

/* A row that is there already keeps its place, and the greater capacity. */
void chart_add_row(struct chart *chart, struct row row);

/* Shares on rows that the chart does not have are left out. The result is the caller's. */
GArray *chart_strips(const struct chart *chart, Waka__Share *const *shares, size_t count);

/* These return the bar, whose span and kind may still be changed. The first takes `strips`. */
struct bar *chart_add_job(struct chart *chart, enum bar_kind kind, uint64_t id,
                          const Waka__JobSpec *spec, struct span span, GArray *strips);
struct bar *chart_add_outage(struct chart *chart, const Waka__Node *node, int64_t start_s);

/* A bar for each part of an occurrence of the window that is within `span`. */
void chart_add_reservation(struct chart *chart, const Waka__Reservation *reservation,
                           GArray *strips, struct span span, GTimeZone *zone);

/* Prints a JSON object of `head`, which it takes, and the rows and bars. It holds no `<`, so it is
 * safe within HTML. */
struct json_t;
void chart_print_json(const struct chart *chart, struct json_t *head, FILE *out);
