/* A leaf's number is the job's id, its stamp the index of the entry, and its content a Job. */
#include "cmd/wakad/history/ended_jobs.h"

#include "cmd/wakad/history/annals.h"
#include "proto/message.h"
#include "sched/jobs/job.h"
#include "sched/jobs/outcome.h"

enum {
    LEAVES_PER_TRIM_MAX = 2000
};

/* Of a job that was requeued too, since that shows that it has started. */
static const Waka__Job *find_latest(struct store *store, uint64_t id)
{
    struct leaf leaf;
    return shelf_next(store, SHELF_ENDED_JOBS, id - 1, &leaf) && leaf.number == id
               ? message_unpack(&waka__job__descriptor, leaf.content.data, leaf.content.len)
               : NULL;
}

const Waka__Job *ended_jobs_find(struct store *store, uint64_t id)
{
    scoped_message const Waka__Job *job = find_latest(store, id);
    return job && job->status && job_has_ended(job->status) ? message_ref(job) : NULL;
}

static void put_job(struct store *store, uint64_t index, uint64_t id, const Waka__Job *job)
{
    g_autoptr(GBytes) packed = message_pack(job);
    shelf_put(store, SHELF_ENDED_JOBS, (struct leaf){id, (int64_t)index, binary_of_bytes(packed)});
}

static void put_run(struct store *store, uint64_t index, const Waka__PastRun *run)
{
    scoped_message const Waka__Job *earlier = run->attempt ? NULL : find_latest(store, run->job);
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.attempt = earlier && earlier->status ? earlier->status->attempt : run->attempt;
    status.outcome = past_run_outcome(run);
    if (status.outcome)
        status.state = WAKA__JOB_STATE__JOB_STATE_COMPLETED;
    Waka__Job job = WAKA__JOB__INIT;
    job.status = &status;
    put_job(store, index, run->job, &job);
}

void ended_jobs_extend(struct store *store, size_t bytes_max)
{
    uint64_t index = bookmark_get(store, BOOKMARK_ENDED_JOBS);
    uint64_t whole_index = annals_whole_through(store, SHELF_RUNS, index);
    struct leaf leaf;
    for (size_t bytes = 0; bytes < bytes_max && shelf_next(store, SHELF_RUNS, index, &leaf) &&
                           leaf.number <= whole_index;
         bytes += leaf.content.len + 1) {
        scoped_message const Waka__Chapter *chapter =
            message_unpack(&waka__chapter__descriptor, leaf.content.data, leaf.content.len);
        index = leaf.number;
        for (size_t i = 0; chapter && i < chapter->n_runs; i++)
            put_run(store, index, chapter->runs[i]);
        for (size_t i = 0; chapter && i < chapter->n_arrays; i++)
            put_job(store, index, chapter->arrays[i]->id, chapter->arrays[i]);
        bookmark_raise(store, BOOKMARK_ENDED_JOBS, index);
    }
}

/* Ids rise roughly as jobs end, so some stay for longer than their runs. */
static void trim_after(struct store *store, uint64_t id)
{
    uint64_t dropped_index = bookmark_get(store, BOOKMARK_DROPPED + SHELF_RUNS);
    struct leaf leaf;
    for (unsigned count = 0;
         count < LEAVES_PER_TRIM_MAX && shelf_next(store, SHELF_ENDED_JOBS, id, &leaf) &&
         (uint64_t)leaf.stamp <= dropped_index;
         count++)
        shelf_delete(store, SHELF_ENDED_JOBS, leaf.number);
}

void ended_jobs_trim(struct store *store)
{
    trim_after(store, 0);
    trim_after(store, job_member_id(0, 0));
}
