#include "cmd/lib/commands/slurm/accounting/records.h"

#include "cmd/lib/commands/native/history/pages.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"
#include "sched/model/past_run.h"

struct record_reader {
    struct arena *arena;
    GPtrArray *live, *past;
    GHashTable *live_jobs; /* Their records, by id. An array's has the members that wait. */
    GHashTable *waiting;   /* By an array's record: the places of such members that are jobs. */
    bool skips_members;    /* Of arrays that it has, since those are listed next. */
};

static struct sacct_record *add_record(struct record_reader *reader, GPtrArray *list,
                                       const Waka__PastRun *run, enum slurm_state state)
{
    struct sacct_record *record = arena_struct(reader->arena, struct sacct_record,
                                               arena_hold(reader->arena, message_copy(run)),
                                               .state = state, .is_live = list == reader->live);
    if (run->spec && run->spec->array)
        record->places = record->run->spec->array->places;
    g_ptr_array_add(list, record);
    return record;
}

uint64_t record_plain_id(const struct sacct_record *record)
{
    const Waka__PastRun *run = record->run;
    return run->spec ? job_plain_id(run->job, run->spec) : job_number(run->job);
}

/* The queue */

static Waka__PastRun *describe_live(struct cli *cli, const Waka__Job *listed)
{
    const struct job job = {listed->id, listed->spec, listed->status};
    if (!job_is_waiting(job.status)) {
        Waka__PastRun *run = past_run_so_far(cli->arena, NULL, &job, cli->moment.now_s);
        run->usage = job.status->usage;
        run->charge = job.status->charge;
        return run;
    }
    Waka__PastRun *run = past_run_of_job(cli->arena, NULL, &job, cli->moment.now_s);
    run->queue = (char *)job_classes_text(cli->arena, job.spec);
    run->attempt = job.status->attempt + 1;
    if (job.status->array) {
        run->spec->array = arena_copy(cli->arena, job.spec->array);
        run->spec->array->n_exceptions = 0;
        run->spec->array->places = job.status->array->pending;
    }
    return run;
}

static bool add_live(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct record_reader *reader = data;
    uint64_t number = job_number(job->id);
    const struct sacct_record *array =
        job_is_member(job->id) ? g_hash_table_lookup(reader->live_jobs, &number) : NULL;
    struct sacct_record *known = g_hash_table_lookup(reader->live_jobs, &job->id);
    /* An array is listed again with its members, so that the two agree. */
    if (known && job->status->array)
        known->places = ranges_union(reader->arena, job->status->array->pending, NULL);
    if (known || (array && reader->skips_members))
        return true;
    if (array && !job->status->attempt) {
        uint32_t place = job_index(job->id) / array->run->spec->array->step;
        ranges_append(reader->arena, g_hash_table_lookup(reader->waiting, array), place, place);
        return true;
    }
    /* Until its end is confirmed its files may be incomplete, so it is not yet COMPLETING. */
    enum slurm_state state = job_is_waiting(job->status)              ? SLURM_PENDING
                             : job->status->state == STATE(SUSPENDED) ? SLURM_SUSPENDED
                                                                      : SLURM_RUNNING;
    struct sacct_record *record = add_record(reader, reader->live, describe_live(cli, job), state);
    record->holds = state == SLURM_PENDING ? job->status->holds : 0;
    g_hash_table_insert(reader->live_jobs, (void *)&record->run->job, record);
    if (job->status->array)
        g_hash_table_insert(reader->waiting, record, arena_message(reader->arena, waka__ranges));
    return true;
}

static bool read_named(struct cli *cli, struct record_reader *reader, const GArray *ids,
                       GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.ids = (uint64_t *)ids->data;
    filter.n_ids = ids->len;
    reader->skips_members = true;
    if (!cli_visit_jobs(cli, &filter, add_live, reader, error))
        return false;
    reader->skips_members = false;
    filter.n_ids = 0;
    filter.with_arrays = true;
    for (unsigned i = 0, named = reader->live->len; i < named; i++) {
        const struct sacct_record *record = reader->live->pdata[i];
        filter.members_of = record->run->job;
        if (g_hash_table_contains(reader->waiting, record) &&
            !cli_visit_jobs(cli, &filter, add_live, reader, error))
            return false;
    }
    return true;
}

static bool read_queue(struct cli *cli, struct record_reader *reader, const GArray *ids,
                       const char *user, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.user = (char *)user;
    filter.with_arrays = true;
    if (ids->len ? !read_named(cli, reader, ids, error)
                 : !cli_visit_jobs(cli, &filter, add_live, reader, error))
        return false;
    for (unsigned i = 0; i < reader->live->len; i++) {
        struct sacct_record *record = reader->live->pdata[i];
        const Waka__Ranges *waiting = g_hash_table_lookup(reader->waiting, record);
        if (waiting)
            record->places = ranges_union(reader->arena, record->places, waiting);
    }
    return true;
}

/* History */

static enum slurm_state state_of_run(const Waka__PastRun *run)
{
    return run->requeued_for ? slurm_state_in_phase(PHASE_COMPLETED, run->requeued_for)
                             : slurm_run_state(run);
}

static void add_past(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct record_reader *reader = data;
    for (size_t i = 0; i < page->n_unmade; i++)
        add_record(reader, reader->past, page->unmade[i], SLURM_CANCELLED);
    for (size_t i = 0; i < page->n_runs; i++) {
        const Waka__PastRun *run = page->runs[i];
        const struct sacct_record *live = g_hash_table_lookup(reader->live_jobs, &run->job);
        if (!live || (run->attempt && run->attempt < live->run->attempt))
            add_record(reader, reader->past, run, state_of_run(run));
    }
}

static bool read_history(struct cli *cli, struct record_reader *reader, Waka__HistoryQuery query,
                         const GArray *ids, GError **error)
{
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, runs, &query);
    return ids->len ? query_pages_of_jobs(cli, &request, &query, ids, add_past, reader, error)
                    : query_pages(cli, &request, &query, add_past, reader, error);
}

static int compare_ids(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A member that was cancelled before it was made is found only through its array. */
static GArray *arrays_of_missing(struct record_reader *reader, const GArray *ids)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < reader->past->len; i++)
        g_hash_table_add(found, (void *)&((struct sacct_record *)reader->past->pdata[i])->run->job);
    GArray *arrays = arena_items(reader->arena, uint64_t);
    for (unsigned i = 0; i < ids->len; i++) {
        uint64_t id = g_array_index(ids, uint64_t, i), number = job_number(id);
        if (job_is_member(id) && !g_hash_table_contains(found, &id) &&
            !g_hash_table_contains(reader->live_jobs, &id))
            g_array_append_val(arrays, number);
    }
    return arrays;
}

/* Joining */

static int compare_records(const void *left_record, const void *right_record)
{
    const struct sacct_record *left = *(void **)left_record, *right = *(void **)right_record;
    return COMPARE(job_number(left->run->job), job_number(right->run->job))
               ?: COMPARE(!!left->places, !!right->places)
               ?: job_id_compare(left->run->job, right->run->job)
               ?: COMPARE(left->is_live, right->is_live)
               ?: COMPARE(left->run->ended_s, right->run->ended_s)
               ?: COMPARE(left->run->attempt ?: UINT32_MAX, right->run->attempt ?: UINT32_MAX);
}

static bool is_later(const struct sacct_record *record, const struct sacct_record *other)
{
    return record->is_live || (!other->is_live && record->run->ended_s >= other->run->ended_s);
}

/* Of a member that has a record of its own too, the later one counts. `earlier` are the `count`
 * records that come before `group` in its array. */
static void settle_members(struct arena *arena, struct sacct_record *group,
                           struct sacct_record *const *earlier, unsigned count)
{
    const Waka__ArraySpec *array = group->run->spec->array;
    Waka__Ranges *taken = arena_message(arena, waka__ranges);
    for (unsigned i = 0; i < count; i++) {
        struct sacct_record *record = earlier[i];
        uint32_t place = job_index(record->run->job) / array->step;
        if (record->places)
            record->places = ranges_without(arena, record->places, group->places);
        else if (ranges_have(group->places, place) && is_later(record, group))
            ranges_append(arena, taken, place, place);
        else if (ranges_have(group->places, place))
            record->is_superseded = true;
    }
    group->places = ranges_without(arena, group->places, taken);
}

/* Two queries may have found one run. */
static bool is_repeat(const struct sacct_record *record, const struct sacct_record *before)
{
    return !record->places && !record->is_live && message_equal(record->run, before->run);
}

static GPtrArray *join(struct record_reader *reader)
{
    GPtrArray *all = reader->past, *joined = arena_list(reader->arena);
    g_ptr_array_extend(all, reader->live, NULL, NULL);
    g_ptr_array_sort(all, compare_records);
    struct sacct_record **records = (struct sacct_record **)all->pdata;
    for (unsigned i = 0, first = 0; i < all->len; i++) {
        if (job_number(records[i]->run->job) != job_number(records[first]->run->job))
            first = i;
        if (records[i]->places)
            settle_members(reader->arena, records[i], records + first, i - first);
    }
    for (unsigned i = 0; i < all->len; i++)
        if (records[i]->places ? ranges_pieces(records[i]->places) > 0
                               : !i || !is_repeat(records[i], records[i - 1]))
            g_ptr_array_add(joined, records[i]);
    return joined;
}

GPtrArray *records_read(struct cli *cli, const struct record_query *asked, GError **error)
{
    struct arena *arena = cli->arena;
    struct record_reader reader = {arena, arena_list(arena), arena_list(arena),
                                   arena_table(arena, g_int64_hash, g_int64_equal),
                                   arena_table(arena, NULL, NULL)};
    GArray *ids = arena_items(arena, uint64_t);
    for (unsigned i = 0; asked->ids && i < asked->ids->len; i++)
        g_array_append_val(ids, g_array_index(asked->ids, struct slurm_id, i).job);
    g_array_sort(ids, compare_ids);

    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    query.user = (char *)(asked->user ?: "");
    query.since_s = asked->since_s;
    query.with_details = true;
    if (!read_queue(cli, &reader, ids, query.user, error) ||
        !query_reach_present(cli, &query, error) || !read_history(cli, &reader, query, ids, error))
        return NULL;
    GArray *arrays = arrays_of_missing(&reader, ids);
    return !arrays->len || read_history(cli, &reader, query, arrays, error) ? join(&reader) : NULL;
}
