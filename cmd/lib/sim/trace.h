/* A workload in the Standard Workload Format of the Parallel Workloads Archive. */
#pragma once

#include "proto/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Also after decompression. */
#define TRACE_BYTES_MAX (1u << 30)
#define TRACE_PROCS_MAX 10000000

/* Times are the trace's own seconds. -1 is unknown. */
struct trace_job {
    int64_t submit_s; /* First, for sorting. */
    int64_t id, run_s, estimate_s, procs, user, group, queue;
};

enum skip_reason {
    SKIP_NO_SUBMIT_TIME,
    SKIP_NEVER_RAN,
    SKIP_NO_ESTIMATE,
    SKIP_NO_SIZE,
    SKIP_TOO_LARGE,
    SKIP_REASONS
};

struct trace {
    int64_t procs;
    int64_t zero_s; /* The instant that its seconds count from. */
    GArray *jobs;   /* Of struct trace_job, by submission; no run outlasts its estimate. */
    unsigned skipped[SKIP_REASONS];
};

/* `bytes` may be gzipped. With `procs` of 0 the header gives the machine's size. NULL, with an
 * error that begins `NAME:LINE: `, for a line that cannot be read. */
struct trace *trace_parse(struct arena *arena, const char *name, GBytes *bytes, int64_t procs,
                          GError **error);
