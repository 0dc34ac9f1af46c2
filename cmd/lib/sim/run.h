/* Plays a scenario, and judges it. */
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

struct play *play_scenario(struct cli *cli, const struct scenario *scenario, bool verbose,
                           struct recorder *recorder);

/* For the parts of a play. */
void play_fail(struct play *play, unsigned line, const char *wanted, const char *got);
const char *play_time(const struct play *play, int64_t time_s);

/* shell.c: runs a step's command, as often as it says, and checks what it printed. */
bool play_command(struct play *play, const struct step *step, GError **error);

/* expect.c: an expectation about a reservation, at its time, or about the whole run, at the end. */
void play_judge(struct play *play, const struct expectation *expectation);
