/* A row's number is the job's id, its stamp the index of the entry, and its content an EndedJob. */
#include "cmd/lib/history/ended_jobs.h"

#include "cmd/lib/history/series.h"
#include "proto/message.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"

enum {
    ROWS_PER_TRIM_MAX = 2000,
    /* Past this the two closest are joined, and a query also reads what lies between them. */
    SPANS_MAX = 1024,
};

static const Waka__EndedJob *read_row(struct store *store, uint64_t id)
{
    struct local_row row;
    return local_table_next(store, LOCAL_TABLE_ENDED_JOBS, id - 1, &row) && row.number == id
               ? message_unpack(&waka__ended_job__descriptor, row.content.data, row.content.len)
               : NULL;
}

const Waka__Job *ended_jobs_find(struct store *store, uint64_t id)
{
    scoped_message const Waka__EndedJob *row = read_row(store, id);
    const Waka__Job *job = row ? row->job : NULL;
    return job && job->status && job_has_ended(job->status) ? message_copy(job) : NULL;
}

/* Spans */

static void add_spans(GArray *spans, const Waka__EndedJob *row)
{
    for (size_t i = 0; row && i + 1 < row->n_bounds; i += 2)
        g_array_append_val(spans, ((struct entry_span){row->bounds[i], row->bounds[i + 1]}));
}

static void join_closest(GArray *spans)
{
    struct entry_span *span = (struct entry_span *)spans->data;
    unsigned best = 1;
    for (unsigned i = 2; i < spans->len; i++)
        if (span[i].first - span[i - 1].last < span[best].first - span[best - 1].last)
            best = i;
    span[best - 1].last = span[best].last;
    g_array_remove_index(spans, best);
}

static int compare_spans(const void *left_span, const void *right_span)
{
    const struct entry_span *left = left_span, *right = right_span;
    return (left->first > right->first) - (left->first < right->first);
}

GArray *ended_jobs_spans(struct store *store, const uint64_t *ids, size_t count)
{
    GArray *spans = g_array_new(false, false, sizeof(struct entry_span));
    for (size_t i = 0; i < count; i++) {
        scoped_message const Waka__EndedJob *row = read_row(store, ids[i]);
        add_spans(spans, row);
    }
    uint64_t indexed = count ? bookmark_get(store, BOOKMARK_ENDED_JOBS) : 0;
    g_array_append_val(spans, ((struct entry_span){indexed + 1, UINT64_MAX}));
    g_array_sort(spans, compare_spans);
    return spans;
}

/* Writing */

struct indexer {
    struct store *store;
    uint64_t index;      /* Of the entry at hand. */
    uint64_t last_array; /* Whose row has been given that entry. */
};

/* Adds the entry to the row's spans. A `job` that is not NULL replaces the row's. */
static void put_row(const struct indexer *indexer, uint64_t id, const Waka__EndedJob *before,
                    const Waka__Job *job)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct entry_span));
    add_spans(spans, before);
    if (!spans->len || before->bounds[before->n_bounds - 1] < indexer->index)
        g_array_append_val(spans, ((struct entry_span){indexer->index, indexer->index}));
    else if (!job)
        return;
    if (spans->len > SPANS_MAX)
        join_closest(spans);

    Waka__EndedJob row = WAKA__ENDED_JOB__INIT;
    row.job = (Waka__Job *)(job ?: before ? before->job : NULL);
    row.bounds = (uint64_t *)spans->data;
    row.n_bounds = 2 * (size_t)spans->len;
    g_autoptr(GBytes) packed = message_pack(&row);
    local_table_put(indexer->store, LOCAL_TABLE_ENDED_JOBS,
                    (struct local_row){id, (int64_t)indexer->index, binary_of_bytes(packed)});
}

static void put_job(const struct indexer *indexer, uint64_t id, const Waka__Job *job)
{
    scoped_message const Waka__EndedJob *before = read_row(indexer->store, id);
    put_row(indexer, id, before, job);
}

/* An entry may end thousands of members, and their array's row is the longest. */
static void note_in_array(struct indexer *indexer, uint64_t id)
{
    if (job_is_member(id) && job_number(id) != indexer->last_array)
        put_job(indexer, indexer->last_array = job_number(id), NULL);
}

/* A job that was requeued is put too, since that shows that it has started. */
static void put_run(struct indexer *indexer, const Waka__PastRun *run)
{
    scoped_message const Waka__EndedJob *before = read_row(indexer->store, run->job);
    const Waka__JobStatus *earlier = before && before->job ? before->job->status : NULL;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.attempt = !run->attempt && earlier ? earlier->attempt : run->attempt;
    status.outcome = past_run_outcome(run);
    if (status.outcome)
        status.state = STATE(COMPLETED);
    Waka__Job job = WAKA__JOB__INIT;
    job.status = &status;
    put_row(indexer, run->job, before, &job);
    if (run->spec && run->spec->plain_id && run->spec->plain_id != job_number(run->job))
        put_job(indexer, run->spec->plain_id, &job);
    note_in_array(indexer, run->job);
}

static void put_record(struct store *store, uint64_t index, const Waka__HistoryRecord *record)
{
    struct indexer indexer = {store, index};
    for (size_t i = 0; i < record->n_steps; i++) {
        if (!i || record->steps[i]->job != record->steps[i - 1]->job)
            put_job(&indexer, record->steps[i]->job, NULL);
        note_in_array(&indexer, record->steps[i]->job);
    }
    for (size_t i = 0; i < record->n_runs; i++)
        put_run(&indexer, record->runs[i]);
    for (size_t i = 0; i < record->n_unmade; i++)
        put_job(&indexer, record->unmade[i]->job, NULL);
    for (size_t i = 0; i < record->n_arrays; i++)
        put_job(&indexer, record->arrays[i]->id, record->arrays[i]);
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
        if (record)
            put_record(store, index, record);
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
