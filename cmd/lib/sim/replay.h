/* Plays a trace through the real admission rules, planner and plan_commit(), with no store.
 *
 * The nodes are n1, n2 and so on. User 7 of group 3 is `u7` of `g3`, and queue 2 is the class `q2`
 * if the configuration has one. Each job asks for its processors anywhere. */
#pragma once

#include "cmd/lib/sim/chart_recorder.h"
#include "cmd/lib/sim/trace.h"

/* In place of a time of starting. */
enum {
    START_NEVER = -1,
    START_REFUSED = -2
};

/* In the trace's own seconds. A job that is preempted counts its last run. */
struct outcome {
    int64_t start_s, end_s;
};

struct replay_options {
    int64_t procs_per_node;
    const Waka__ConfigVersion *config; /* NULL: the defaults. */
    /* Called as each hundredth of the jobs has been submitted. May be NULL. */
    void (*progress)(void *data, unsigned percent);
    void *data;
    struct recorder *recorder; /* May be NULL. */
};

/* One outcome for each of the trace's jobs, for the caller to free. */
struct outcome *replay_trace(const struct trace *trace, struct replay_options options);
