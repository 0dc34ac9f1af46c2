#include "cmd/lib/history/query.h"

#include <inttypes.h>

#include "cmd/lib/history/ended_jobs.h"
#include "cmd/lib/history/time_index.h"
#include "cmd/lib/history/writer.h"
#include "proto/base/idioms.h"
#include "sched/model/call.h"
#include "sched/model/past_run.h"

/* Bounds the time for which a page holds up the event loop. */
enum {
    PAGE_BYTES = 256 << 10,
};

struct page_builder {
    const Waka__HistoryQuery *query;
    enum local_table series;
    const Waka__ClockLog *clock_log;
    const struct config *config;
    const char *user;
    bool is_administrator;
    bool wants_steps;
    GHashTable *jobs; /* NULL unless the query names some. */
    struct arena *arena;
    Waka__HistoryPage *page;
    GHashTable *totals; /* NULL unless usage is asked for. */
};

static bool allows(const char *wanted, const char *actual)
{
    return !*wanted || g_str_equal(wanted, actual);
}

/* `job` allows `job.started`, and `7` allows `7[1]`. */
static bool allows_family(const char *wanted, const char *actual, char separator)
{
    return allows(wanted, actual) ||
           (g_str_has_prefix(actual, wanted) && actual[strlen(wanted)] == separator);
}

/* For clients of 0.1.0 and of the library. `waka usage` adds up runs itself. */
static void add_usage(struct page_builder *builder, const Waka__PastRun *run)
{
    g_autofree char *key = g_strjoin("\n", run->user, run->group, run->account, NULL);
    Waka__UsageTotal *total = g_hash_table_lookup(builder->totals, key);
    if (!total) {
        total = arena_message(builder->arena, waka__usage_total);
        total->user = run->user;
        total->group = run->group;
        total->account = run->account;
        g_hash_table_insert(builder->totals, g_steal_pointer(&key), total);
        arena_append(builder->arena, builder->page, totals, total);
    }
    total->runs++;
    total->proc_s += run->procs * run->elapsed_s;
    total->gpu_s += run->gpus * run->elapsed_s;
    total->cpu_ms += run->usage ? run->usage->cpu_ms : 0;
}

static bool allows_job(const struct page_builder *builder, uint64_t id, uint64_t plain_id)
{
    uint64_t number = job_number(id);
    return !builder->jobs || g_hash_table_contains(builder->jobs, &id) ||
           g_hash_table_contains(builder->jobs, &number) ||
           (plain_id && g_hash_table_contains(builder->jobs, &plain_id));
}

/* False if it is not asked for. */
static bool prepare_run(struct page_builder *builder, uint64_t index, Waka__PastRun *run)
{
    if (!allows_job(builder, run->job, run->spec ? run->spec->plain_id : 0))
        return false;
    past_run_add_parents(builder->arena, builder->config, run);
    if (!past_run_matches(run, builder->query))
        return false;
    clock_log_correct_run(builder->clock_log, index, run);
    if (!builder->query->with_details)
        run->spec = NULL;
    else if (run->spec && !builder->is_administrator && !g_str_equal(run->user, builder->user))
        run->spec->launch = NULL;
    return true;
}

static void read_unmade(struct page_builder *builder, uint64_t index, Waka__PastRun *run)
{
    if (builder->query->with_details && prepare_run(builder, index, run))
        arena_append(builder->arena, builder->page, unmade, run);
}

static void read_step(struct page_builder *builder, uint64_t index, Waka__StepRecord *step)
{
    if (!allows_job(builder, step->job, 0))
        return;
    Waka__PastRun dates = {.started_s = step->started_s,
                           .ended_s = step->ended_s ?: step->started_s};
    clock_log_correct_run(builder->clock_log, index, &dates);
    step->started_s = dates.started_s;
    step->ended_s = step->ended_s ? dates.ended_s : 0;
    arena_append(builder->arena, builder->page, steps, step);
}

static void read_run(struct page_builder *builder, uint64_t index, Waka__PastRun *run)
{
    if (!prepare_run(builder, index, run))
        return;
    if (!builder->totals)
        arena_append(builder->arena, builder->page, runs, run);
    else if (run->attempt)
        add_usage(builder, run);
}

/* Users see what became of jobs, nodes and reservations, but not which administrator did it. */
static Waka__Event *for_users(struct arena *arena, const Waka__Event *event)
{
    if (!event_is_about_job(event) && !g_str_has_prefix(event->kind, "node.") &&
        !g_str_has_prefix(event->kind, "reservation."))
        return NULL;
    Waka__Event *shown = arena_message(arena, waka__event);
    shown->kind = event->kind;
    shown->subject = event->subject;
    shown->text = event->text;
    if (!event_is_administrative(event))
        shown->actor = event->actor;
    return shown;
}

static void read_event(struct page_builder *builder, struct local_row row, size_t place,
                       Waka__Event *event)
{
    if (!allows_family(builder->query->kind, event->kind, '.') ||
        !allows_family(builder->query->subject, event->subject, '[') ||
        (!builder->is_administrator && !(event = for_users(builder->arena, event))))
        return;
    Waka__PastEvent *past = arena_message(builder->arena, waka__past_event);
    past->index = row.number;
    past->place = place;
    past->time_s = row.stamp;
    past->event = event;
    arena_append(builder->arena, builder->page, events, past);
}

static bool read_row(struct page_builder *builder, struct local_row row, GError **error)
{
    const Waka__HistoryQuery *query = builder->query;
    row.stamp = clock_log_entry_date(builder->clock_log, row.number, row.stamp);
    if (row.stamp < query->since_s || (query->until_s && row.stamp >= query->until_s))
        return true;
    const Waka__HistoryRecord *record =
        message_unpack(&waka__history_record__descriptor, row.content.data, row.content.len);
    if (!record)
        return fail(error, FAILED, "the history of entry %" PRIu64 " is damaged", row.number);
    arena_keep(builder->arena, record, (GDestroyNotify)message_unref);
    for (size_t i = 0; builder->wants_steps && i < record->n_steps; i++)
        read_step(builder, row.number, record->steps[i]);
    for (size_t i = 0; !builder->wants_steps && i < record->n_runs; i++)
        read_run(builder, row.number, record->runs[i]);
    for (size_t i = 0; !builder->wants_steps && i < record->n_unmade; i++)
        read_unmade(builder, row.number, record->unmade[i]);
    for (size_t i = 0; i < record->n_events; i++)
        read_event(builder, row, i, record->events[i]);
    return true;
}

/* The next row in one of `spans`, of which those before `*next_span` are done with. */
static bool next_row(const struct page_builder *builder, struct store *store, const GArray *spans,
                     unsigned *next_span, uint64_t after_index, struct local_row *row)
{
    for (; *next_span < spans->len; ++*next_span) {
        struct entry_span span = g_array_index(spans, struct entry_span, *next_span);
        if (span.last > after_index &&
            local_table_next(store, builder->series, MAX(after_index, span.first - 1), row) &&
            row->number <= span.last)
            return true;
    }
    return false;
}

static bool read_rows(struct page_builder *builder, struct store *store, uint64_t after_index,
                      uint64_t through_index, GError **error)
{
    const Waka__HistoryQuery *query = builder->query;
    g_autoptr(GArray) spans =
        ended_jobs_spans(store, query->jobs, builder->jobs ? query->n_jobs : 0);
    unsigned next_span = 0;
    struct local_row row;
    size_t bytes = 0;
    while (next_row(builder, store, spans, &next_span, after_index, &row) &&
           row.number <= through_index) {
        if (bytes >= PAGE_BYTES) {
            builder->page->more = true;
            through_index = after_index;
            break;
        }
        if (!read_row(builder, row, error))
            return false;
        bytes += row.content.len;
        after_index = row.number;
    }
    builder->page->through_index = MAX(through_index, after_index);
    return true;
}

static bool read_page(struct page_builder *builder, const struct history_source *source,
                      GError **error)
{
    struct store *store = source->store;
    const Waka__HistoryQuery *query = builder->query;
    if (query->n_jobs > HISTORY_QUERY_JOBS_MAX)
        return fail(error, INVALID, "at most %d jobs can be named at once", HISTORY_QUERY_JOBS_MAX);
    if (query->n_jobs && builder->series == LOCAL_TABLE_RUNS)
        builder->jobs = arena_table(builder->arena, g_int64_hash, g_int64_equal);
    for (size_t i = 0; builder->jobs && i < query->n_jobs; i++)
        g_hash_table_add(builder->jobs, &query->jobs[i]);
    uint64_t after_index = query->after_index;
    if (query->since_s)
        after_index = time_index_find(store, builder->clock_log, builder->series, after_index,
                                      query->since_s);
    uint64_t through_index = query->through_index ?: store_position(store).applied_index;
    if (series_whole_through(store, builder->series, after_index) < through_index)
        return fail(error, UNAVAILABLE, "this replica is still catching up on history");
    if (query->unbroken &&
        query->after_index < bookmark_get(store, BOOKMARK_DROPPED + builder->series))
        return fail(error, NOT_FOUND, "some of the events after that position are no longer kept");
    return read_rows(builder, store, after_index, through_index, error);
}

Waka__HistoryPage *history_read(const struct history_source *source, const Waka__Caller *caller,
                                const Waka__HistoryRequest *request, struct arena *arena,
                                GError **error)
{
    struct call call = {.caller = caller, .model = source->model};
    call.level = level_of_caller(source->model, caller);
    scoped_message const Waka__ClockLog *clock_log = clock_log_read(source->blobs);
    struct page_builder builder = {.clock_log = clock_log,
                                   .config = source->model->config,
                                   .user = caller->user,
                                   .is_administrator = call.level >= LEVEL_ADMIN3,
                                   .arena = arena,
                                   .page = arena_message(arena, waka__history_page)};
    switch (request->verb_case) {
    case VERB_CASE(HISTORY, RUNS):
        builder.query = request->runs;
        builder.series = LOCAL_TABLE_RUNS;
        break;
    case VERB_CASE(HISTORY, STEPS):
        builder.query = request->steps;
        builder.series = LOCAL_TABLE_RUNS;
        builder.wants_steps = true;
        break;
    case VERB_CASE(HISTORY, USAGE):
        builder.query = request->usage;
        builder.series = LOCAL_TABLE_RUNS;
        builder.totals =
            arena_keep(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       (GDestroyNotify)g_hash_table_unref);
        break;
    case VERB_CASE(HISTORY, EVENTS):
        builder.query = request->events;
        builder.series = LOCAL_TABLE_EVENTS;
        break;
    case VERB_CASE(HISTORY, AUDIT):
        builder.query = request->audit;
        builder.series = LOCAL_TABLE_AUDIT;
        if (!call_require(&call, LEVEL_ADMIN3, "reading the audit trail", error))
            return NULL;
        break;
    default:
        return fail_null(error, UNSUPPORTED, "this server does not know that request");
    }
    return read_page(&builder, source, error) ? builder.page : NULL;
}
