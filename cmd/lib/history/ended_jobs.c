/* A row's number is the job's id, its stamp the index of the entry, and its content a Job. */
#include "cmd/lib/history/ended_jobs.h"

#include "cmd/lib/history/series.h"
#include "proto/message.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"

enum {
    ROWS_PER_TRIM_MAX = 2000
};

/* Of a job that was requeued too, since that shows that it has started. */
static const Waka__Job *find_latest(struct store *store, uint64_t id)
{
    struct local_row row;
    return local_table_next(store, LOCAL_TABLE_ENDED_JOBS, id - 1, &row) && row.number == id
               ? message_unpack(&waka__job__descriptor, row.content.data, row.content.len)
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
    local_table_put(store, LOCAL_TABLE_ENDED_JOBS,
                    (struct local_row){id, (int64_t)index, binary_of_bytes(packed)});
}

static void put_run(struct store *store, uint64_t index, const Waka__PastRun *run)
{
    scoped_message const Waka__Job *earlier = run->attempt ? NULL : find_latest(store, run->job);
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.attempt = earlier && earlier->status ? earlier->status->attempt : run->attempt;
    status.outcome = past_run_outcome(run);
    if (status.outcome)
        status.state = STATE(COMPLETED);
    Waka__Job job = WAKA__JOB__INIT;
    job.status = &status;
    put_job(store, index, run->job, &job);
}

void ended_jobs_extend(struct store *store, size_t bytes_max)
{
    uint64_t index = bookmark_get(store, BOOKMARK_ENDED_JOBS);
    uint64_t whole_index = series_whole_through(store, LOCAL_TABLE_RUNS, index);
    struct local_row row;
    for (size_t bytes = 0;
         bytes < bytes_max && local_table_next(store, LOCAL_TABLE_RUNS, index, &row) &&
         row.number <= whole_index;
         bytes += row.content.len + 1) {
        scoped_message const Waka__HistoryRecord *record =
            message_unpack(&waka__history_record__descriptor, row.content.data, row.content.len);
        index = row.number;
        for (size_t i = 0; record && i < record->n_runs; i++)
            put_run(store, index, record->runs[i]);
        for (size_t i = 0; record && i < record->n_arrays; i++)
            put_job(store, index, record->arrays[i]->id, record->arrays[i]);
        bookmark_raise(store, BOOKMARK_ENDED_JOBS, index);
    }
}

/* Ids rise roughly as jobs end, so some stay for longer than their runs. */
static void trim_after(struct store *store, uint64_t id)
{
    uint64_t dropped_index = bookmark_get(store, BOOKMARK_DROPPED + LOCAL_TABLE_RUNS);
    struct local_row row;
    for (unsigned count = 0;
         count < ROWS_PER_TRIM_MAX && local_table_next(store, LOCAL_TABLE_ENDED_JOBS, id, &row) &&
         (uint64_t)row.stamp <= dropped_index;
         count++)
        local_table_delete(store, LOCAL_TABLE_ENDED_JOBS, row.number);
}

void ended_jobs_trim(struct store *store)
{
    trim_after(store, 0);
    trim_after(store, job_member_id(0, 0));
}
