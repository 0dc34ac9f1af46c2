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
const char *queue_state(struct cli *cli, const Waka__JobStatus *status);

bool run_queue(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_showq(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_blocked(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_why(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_checkjob(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_showstart(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_showbf(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_checknode(struct cli *cli, const struct arguments *arguments, GError **error);
