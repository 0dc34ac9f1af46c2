/* How a job, or each member of an array, last ended, from history. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct last_run {
    uint64_t job;
    uint32_t attempt;      /* The highest so far; 0 if it never started. */
    uint32_t script_runs;  /* How many of those attempts reached its script. */
    Waka__Outcome outcome; /* OUTCOME(NONE) if the run was requeued. */
    Waka__Launch__Dialect dialect;
    bool has_run;      /* It did not end while it waited, or before its script began. */
    bool knows_memory; /* History from format 1 lacks `memory_mb`. */
    uint32_t nodes;
    uint64_t procs, gpus, memory_mb;
    int64_t walltime_s, elapsed_s;
    uint64_t cpu_ms, wall_ms, memory_peak_kb;
};

/* Of struct last_run, by rising id. It belongs to the arena. Fails with NULL. */
GArray *last_runs_read(struct cli *cli, uint64_t id, GError **error);
