/* What sacct and seff show of jobs: the queue and the history, joined.
 *
 * The queue is read first, and history then up to a later point in the log. So a job that ends in
 * between is in both, and none is in neither. A job that was in the queue is shown as it was there,
 * and history adds only its earlier runs. Both reads are linearizable, so this holds through a
 * failover; a replica that lacks part of that history refuses, and the client asks another. */
#pragma once

#include "cmd/lib/commands/slurm/text/states.h"

/* A run, a wait, or those members of an array that are not jobs of their own. */
struct sacct_record {
    /* For members, its `job` is the array. Its `spec` is NULL in history of format 1. */
    const Waka__PastRun *run;
    const Waka__Ranges *places; /* Of those members, in `run->spec->array`; otherwise NULL. */
    enum slurm_state state;
    bool is_live;       /* It is from the queue, and has not ended. */
    uint32_t holds;     /* Of a job that waits. */
    bool is_superseded; /* The member has since been queued again, and is among others' `places`. */
    GPtrArray *steps;   /* Of Waka__StepRecord, by number; see step_records.h. */
};

/* What is empty or 0 does not restrict. The answer may have more than was asked for. */
struct record_query {
    const GArray *ids; /* Of struct slurm_id. May be NULL. */
    const char *user;
    int64_t since_s; /* Of their ends. */
};

/* Of struct sacct_record, by job, with each job's in order. It belongs to the arena. Fails with
 * NULL.
 */
GPtrArray *records_read(struct cli *cli, const struct record_query *query, GError **error);

uint64_t record_plain_id(const struct sacct_record *record);
