/* The options that choose jobs, and their past runs, by node, name and outcome. The command does
 * the choosing, so that no pattern of a user's costs a replica any time. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "sched/text/hostlist.h"

/* clang-format off */
#define JOB_FILTER_OPTIONS                                                                         \
    {0, "node", "HOSTS", "Only on one of these nodes, such as n3 or n[1-4,7]"},                    \
    {0, "name", "PATTERN", "Only of this name, in which * and ? match anything"},                  \
    {0, "outcome", "LIST", "Only those that ended so, such as failed,timeout"}
/* clang-format on */

/* What is NULL or 0 does not restrict. */
struct job_filter {
    const struct hostlist *nodes;
    GPatternSpec *name;
    unsigned outcomes; /* A bit for each Waka__Outcome. That of NONE is for a requeued run. */
};

/* The filter lasts as long as `cli->arena`. Only a filter `of_runs` takes `requeued`. */
bool job_filter_read(struct cli *cli, const struct arguments *arguments, bool of_runs,
                     struct job_filter *filter, GError **error);

/* A job that waits is on no node, wherever it ran before. */
bool job_filter_allows(const struct job_filter *filter, const Waka__Job *job);
bool job_filter_allows_run(const struct job_filter *filter, const Waka__PastRun *run);
