/* Playing a scenario: run.c takes its steps, shell.c runs its commands, and expect.c judges it. */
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

/* Plays it to its end. `recorder` may be NULL. */
struct play *play_scenario(struct cli *cli, const struct scenario *scenario, bool verbose,
                           struct recorder *recorder);

/* Runs a step's command, as often as it says, and checks what it printed. */
bool play_command(struct play *play, const struct step *step, GError **error);

/* An expectation about a reservation, at its time, or about the whole run, at the end. */
void play_judge(struct play *play, const struct expectation *expectation);
