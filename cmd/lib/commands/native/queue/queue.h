/* The commands that show what the scheduler thinks, and the requests that they share. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct queue_view {
    GHashTable *waiting;             /* Waka__Waiting pointers, by a pointer to the job's id. */
    const Waka__WaitingPage *totals; /* The last page. */
};

bool queue_fetch(struct cli *cli, struct queue_view *view, GError **error);

/* As Maui prints them. */
const char *queue_duration(struct cli *cli, int64_t duration_s);
const char *queue_date(struct cli *cli, int64_t time_s);

command_runner run_queue, run_why;
