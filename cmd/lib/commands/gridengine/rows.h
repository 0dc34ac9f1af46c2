/* The rows of Grid Engine's qstat: one for a job or a task that has started, and one for all the
 * tasks of an array that wait in the same state. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* A resource as Grid Engine's -l would name it. */
struct hard_request {
    const char *name, *value;
};

struct job_row {
    uint64_t number;
    const char *name, *user, *class;
    const char *state; /* r, dr, s, S, qw, hqw or z. */
    const char *node;  /* NULL unless it has started. */
    int64_t time_s;    /* Of its start, or else of its submission. */
    uint64_t slots;
    /* Of an array: the places of this row's tasks. Of the array only step and offset are set. */
    const Waka__Ranges *places;
    Waka__ArraySpec array;
    const char *environment; /* The -pe that would give its shape, or NULL for one slot. */
    size_t n_requests;
    struct hard_request *requests;
};

struct row_filter {
    const char *users;  /* See job_list_narrow(). */
    const char *queues; /* Patterns for CLASS or CLASS@NODE, with commas between; or NULL. */
    const char *states; /* The value of -s, or NULL. */
};

/* Of struct job_row, in order of job and task. */
GArray *rows_fetch(struct cli *cli, const struct row_filter *filter, GError **error);

/* The row of a job, or of an array as a whole. */
struct job_row rows_describe(struct arena *arena, const Waka__Job *job);

/* Such as `4`, `1-9:2` or `1,3-5:1`. NULL unless the row is an array's. */
const char *rows_tasks_text(struct arena *arena, const struct job_row *row);
