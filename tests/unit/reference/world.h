/* A small random cluster with its workload, as plain numbers and as the scheduler's model. */
#pragma once

#include "sched/pass/planner.h"

enum {
    NODES_MAX = 6,
    USERS = 3,
    JOBS = 14,
    WINDOWS_MAX = 3,
    /* Everything happens on a tick, and no schedule is longer than TICKS. */
    TICK_S = 600,
    TICKS = 256,
};
#define EPOCH_S INT64_C(1800000000)

struct plain_node {
    int procs, memory_mb;
    bool fast;
};

/* A reservation of whole nodes for one user. An end of TICKS is never. */
struct plain_window {
    unsigned nodes; /* Bits. */
    int user;
    int start, end;
};

struct plain_job {
    int user;
    int arrival, walltime, run;  /* In ticks. */
    int units, procs, memory_mb; /* The last two are of one unit. */
    bool spread, fast, held;
    int tokens;
};

struct world {
    int node_count, window_count;
    struct plain_node nodes[NODES_MAX];
    struct plain_window windows[WINDOWS_MAX];
    int tokens, tokens_of_user_0; /* In all, and reserved. */
    int procs_max[USERS];         /* 0: no limit. */
    int depth;
    struct plain_job jobs[JOBS]; /* By arrival. Job i has the id i + 1. */

    int tick;
    struct model *model;
    struct planner *planner;
};

struct world *world_new(uint32_t seed);
void world_free(struct world *world);

static inline struct moment world_moment(const struct world *world)
{
    static GTimeZone *utc;
    utc = utc ?: g_time_zone_new_utc();
    return (struct moment){EPOCH_S + (int64_t)world->tick * TICK_S, utc};
}

/* Puts a version of the configuration that says what the plain numbers do. */
void world_configure(const struct world *world, struct draft *draft);

/* Ends the runs that are due and submits the jobs that arrive, at the present tick. */
void world_advance(struct world *world);

/* One pass, committed. False if it had nothing to do. */
bool world_pass(struct world *world);
