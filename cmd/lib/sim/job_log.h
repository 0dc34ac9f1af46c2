/* What became of each job in a simulation. It outlasts the cluster's own records. */
#pragma once

#include "proto/arena.h"
#include "sched/model/model.h"

struct job_record {
    uint64_t id;
    const char *name;
    int64_t runs_s;  /* How long its script takes; -1 for its walltime. */
    GArray *starts;  /* Of int64_t: each time that it started or resumed. */
    char **hosts;    /* Of its first run; NULL before that. */
    int64_t ended_s; /* 0 until it has ended for good. */
};

/* All of it lives in the arena. */
struct job_log {
    struct arena *arena;
    GPtrArray *records; /* In the order in which the jobs appeared. */
    GHashTable *record_of_id;
    unsigned preemptions;
    int64_t runs_s; /* For the jobs that are submitted next. */
};

struct job_log *job_log_new(struct arena *arena);

/* Each record of an entry, before the model takes it. */
void job_log_see(struct job_log *job_log, const struct model *model, struct key key,
                 const void *record, int64_t now_s);

/* NULL for a job that was never seen. */
static inline struct job_record *job_log_find(const struct job_log *job_log, uint64_t id)
{
    return g_hash_table_lookup(job_log->record_of_id, &id);
}
