/* A scenario while it is played, and what has failed so far. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/sim/chart_recorder.h"
#include "cmd/lib/sim/cluster.h"
#include "cmd/lib/sim/job_log.h"
#include "cmd/lib/sim/scenario.h"

struct failure {
    unsigned line; /* 0 if it belongs to none. */
    const char *wanted;
    const char *got;
};

/* Everything here lives in `cli->arena`. */
struct play {
    struct cli *cli; /* Of `waka sim` itself. */
    const struct scenario *scenario;
    bool verbose; /* Print each command, its output and each event. */

    struct job_log *job_log;
    struct recorder *recorder; /* May be NULL. */
    GArray *failures;          /* Of struct failure, as they were found. */

    /* Only while it runs. */
    struct sim_cluster *cluster;
    GHashTable *refused_words; /* Of commands that failed, for the names of jobs that never were. */
    GError *breakdown;         /* Of the cluster, during a command. */
};

void play_fail(struct play *play, unsigned line, const char *wanted, const char *got);

/* As a scenario writes it: the time since its start. */
const char *play_time(const struct play *play, int64_t time_s);
