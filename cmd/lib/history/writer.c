#include "cmd/lib/history/writer.h"

#include "cmd/lib/history/accounting_format.h"
#include "cmd/lib/history/series.h"
#include "proto/arena.h"
#include "proto/base/exit_status.h"
#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/model/array.h"
#include "sched/model/events.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"
#include "sched/model/past_run.h"

/* A job that the entry starts or ends. An event would not do: by the end of the entry the status of
 * the run that it tells of may be overwritten, or deleted. */
struct job_change {
    uint64_t id;
    const Waka__JobSpec *spec;             /* NULL if the job is new. */
    const Waka__JobStatus *before, *after; /* NULL where the job does not exist. */
};

struct history_writer {
    struct store *store;
    const struct model *model; /* While an entry is being finished, as is the next. */
    const Waka__Entry *entry;
    GArray *changes;
    struct accounting log;
};

static void clear_change(void *data)
{
    struct job_change *change = data;
    message_unref(change->spec);
    message_unref(change->before);
    message_unref(change->after);
}

struct history_writer *history_writer_new(struct store *store)
{
    struct history_writer *writer =
        new_struct(struct history_writer, store, NULL, NULL,
                   g_array_new(false, false, sizeof(struct job_change)), {g_string_new(NULL)});
    g_array_set_clear_func(writer->changes, clear_change);
    return writer;
}

void history_writer_free(struct history_writer *writer)
{
    g_array_unref(writer->changes);
    g_string_free(writer->log.text, true);
    g_free(writer);
}

/* What a change of status means */

static bool is_active(const Waka__JobStatus *status)
{
    return status && (status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED));
}

static bool is_completed(const Waka__JobStatus *status)
{
    return status && status->state == STATE(COMPLETED);
}

static bool is_cancelled(const Waka__JobStatus *status)
{
    return status->stop && status->stop->cause == CAUSE(CANCELLED);
}

/* A member that is made for a rerun has attempts already, but no start. */
static bool starts_run(const struct job_change *change)
{
    return change->after && (change->after->started_s || is_active(change->after)) &&
           change->after->attempt > (change->before ? change->before->attempt : 0);
}

static bool ends_run(const struct job_change *change)
{
    return is_active(change->before) && (!is_active(change->after) || starts_run(change));
}

/* An array itself is no job: its members are recorded. */
static bool ends_wait(const struct job_change *change)
{
    return is_completed(change->after) && !change->after->array && !is_completed(change->before) &&
           !is_active(change->before) && !starts_run(change);
}

static bool ends_array(const struct job_change *change)
{
    return is_completed(change->after) && change->after->array && !is_completed(change->before);
}

static bool cancels_unmade(const struct job_change *change)
{
    const Waka__JobStatus *before = change->before, *after = change->after;
    return after && after->array &&
           ranges_count(after->array->cancelled) >
               (before && before->array ? ranges_count(before->array->cancelled) : 0);
}

void history_writer_observe(struct history_writer *writer, const struct model *model,
                            struct key key, const void *record)
{
    if (key.table != TABLE(JOB_STATUS))
        return;
    const struct job *job = model_job(model, key.number);
    struct job_change change = {key.number, job ? job->spec : NULL, job ? job->status : NULL,
                                record};
    if (!starts_run(&change) && !ends_run(&change) && !ends_wait(&change) && !ends_array(&change) &&
        !cancels_unmade(&change))
        return;
    message_ref(change.spec);
    message_ref(change.before);
    message_ref(change.after);
    g_array_append_val(writer->changes, change);
}

/* Runs */

static Waka__Outcome cause_of_requeue(const Waka__JobStatus *running, const Waka__JobStatus *after)
{
    if (running->stop && running->stop->cause == CAUSE(PREEMPTED))
        return OUTCOME(PREEMPTED);
    return after->lost_runs > running->lost_runs ? OUTCOME(NODE_LOST) : OUTCOME(NONE);
}

/* `job` is as it was while it ran. Only a lost one can end and be deleted by a single entry. */
static Waka__PastRun *describe_run(struct arena *arena, const struct history_writer *writer,
                                   const struct job *job, const Waka__JobStatus *after)
{
    Waka__PastRun *run = past_run_so_far(arena, writer->model, job, writer->log.moment.now_s);
    if (!after) {
        run->failed_attempts = job->status->failed_attempts;
        run->exit_status = RUN_LOST;
        return run;
    }
    run->failed_attempts = after->failed_attempts;
    run->note = after->note;
    run->charge = after->attempt == run->attempt ? after->charge : NULL;
    if (after->attempt == run->attempt && after->started_s) {
        run->usage = after->usage;
        run->ended_s = after->ended_s;
        run->elapsed_s = MAX(after->ended_s - after->started_s - after->suspended_s, 0);
    }
    if (!is_completed(after) || after->attempt != run->attempt) {
        run->outcome = WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED;
        if (model_has_format(writer->model, 2))
            run->requeued_for = cause_of_requeue(job->status, after);
        return run;
    }
    if (job_outcome(after) == OUTCOME(CANCELLED))
        run->outcome = WAKA__PAST_RUN__OUTCOME__OUTCOME_CANCELLED;
    run->job_outcome = after->outcome;
    run->exit_status = after->exit_status;
    return run;
}

static Waka__PastRun *describe_wait(struct arena *arena, const struct history_writer *writer,
                                    const struct job *job)
{
    Waka__PastRun *run = past_run_of_job(arena, writer->model, job, writer->log.moment.now_s);
    run->outcome = WAKA__PAST_RUN__OUTCOME__OUTCOME_CANCELLED;
    run->exit_status = job->status->exit_status;
    run->note = job->status->note;
    return run;
}

static Waka__Job *describe_array(struct arena *arena, const struct job *array)
{
    Waka__Job *ended = arena_message(arena, waka__job);
    ended->id = array->id;
    ended->status = (Waka__JobStatus *)array->status;
    ended->spec = arena_message(arena, waka__job_spec);
    ended->spec->array = arena_message(arena, waka__array_spec);
    *ended->spec->array = *array->spec->array;
    ended->spec->array->n_exceptions = 0;
    return ended;
}

static const char *cancellation_note(const Waka__Entry *entry, const struct job *array)
{
    for (size_t i = 0; i < entry->n_events; i++)
        if (event_is(entry->events[i], EVENT_JOB_MEMBERS_CANCELLED) &&
            g_str_equal(entry->events[i]->subject, job_label(array->id).text))
            return entry->events[i]->text;
    return array->status->note;
}

static Waka__PastRun *describe_unmade(struct arena *arena, const struct history_writer *writer,
                                      const struct job *array, const Waka__JobStatus *before)
{
    Waka__PastRun *run = describe_wait(arena, writer, array);
    run->exit_status = JOB_CANCELLED_STATUS;
    run->note = (char *)cancellation_note(writer->entry, array);
    run->spec->array = describe_array(arena, array)->spec->array;
    run->spec->array->places = ranges_without(arena, array->status->array->cancelled,
                                              before ? before->array->cancelled : NULL);
    return run;
}

static void record_end(struct history_writer *writer, struct arena *arena,
                       Waka__HistoryRecord *record, const struct job *running,
                       const Waka__JobStatus *after)
{
    Waka__PastRun *run = describe_run(arena, writer, running, after);
    accounting_ended(&writer->log, running, run);
    arena_append(arena, record, runs, run);
}

static void record_change(struct history_writer *writer, struct arena *arena,
                          Waka__HistoryRecord *record, const struct job_change *change)
{
    if (ends_run(change))
        record_end(writer, arena, record, &(struct job){change->id, change->spec, change->before},
                   change->after);
    const struct job *job = model_job(writer->model, change->id);
    if (job && cancels_unmade(change) && model_has_format(writer->model, 2))
        arena_append(arena, record, unmade, describe_unmade(arena, writer, job, change->before));
    if (job && starts_run(change)) {
        accounting_started(&writer->log, job);
        if (!is_active(job->status))
            record_end(writer, arena, record, job, job->status);
    } else if (job && ends_wait(change)) {
        arena_append(arena, record, runs, describe_wait(arena, writer, job));
    } else if (job && ends_array(change)) {
        arena_append(arena, record, arrays, describe_array(arena, job));
    }
}

/* Events */

bool event_is_administrative(const Waka__Event *event)
{
    return event->privileged || (*event->actor && !event_is_about_job(event));
}

static const struct job *job_of(const struct history_writer *writer, const Waka__Event *event)
{
    uint64_t id;
    return job_label_parse(event->subject, &id) ? model_job(writer->model, id) : NULL;
}

static void account_for_event(struct history_writer *writer, const Waka__Event *event)
{
    bool submitted = event_is(event, EVENT_JOB_SUBMITTED);
    bool completed = event_is(event, EVENT_JOB_COMPLETED);
    bool stopping = event_is(event, EVENT_JOB_STOPPING);
    bool members_cancelled = event_is(event, EVENT_JOB_MEMBERS_CANCELLED);
    const struct job *job =
        submitted || completed || stopping || members_cancelled ? job_of(writer, event) : NULL;
    if (!job)
        return;
    if (submitted)
        accounting_queued(&writer->log, job);
    else if (*event->actor && (!stopping || is_cancelled(job->status) || is_completed(job->status)))
        accounting_deleted(&writer->log, job, event);
    else if (completed && job->status->attempt == 0)
        accounting_aborted(&writer->log, job);
}

static void store_record(const struct history_writer *writer, enum local_table series,
                         struct local_row row, const Waka__HistoryRecord *record)
{
    if (!record->n_events && !record->n_runs && !record->n_arrays && !record->n_unmade &&
        !record->n_steps)
        return;
    g_autoptr(GBytes) packed = message_pack(record);
    row.content = binary_of_bytes(packed);
    local_table_put(writer->store, series, row);
}

static void record_entry(struct history_writer *writer, struct moment moment, struct local_row row,
                         const Waka__Entry *entry)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__HistoryRecord events = WAKA__HISTORY_RECORD__INIT, audit = events, runs = events;
    writer->log = (struct accounting){g_string_truncate(writer->log.text, 0),
                                      writer->model->cluster->name, moment};
    events.events = entry->events;
    events.n_events = entry->n_events;
    runs.steps = entry->steps;
    runs.n_steps = entry->n_steps;
    for (size_t i = 0; i < entry->n_events; i++) {
        account_for_event(writer, entry->events[i]);
        if (event_is_administrative(entry->events[i]))
            arena_append(arena, &audit, events, entry->events[i]);
    }
    for (unsigned i = 0; i < writer->changes->len; i++)
        record_change(writer, arena, &runs, &g_array_index(writer->changes, struct job_change, i));

    store_record(writer, LOCAL_TABLE_EVENTS, row, &events);
    store_record(writer, LOCAL_TABLE_AUDIT, row, &audit);
    store_record(writer, LOCAL_TABLE_RUNS, row, &runs);
    row.content = binary_of_string(writer->log.text->str);
    if (row.content.len)
        local_table_put(writer->store, LOCAL_TABLE_ACCOUNTING, row);
}

void history_writer_finish(struct history_writer *writer, const struct model *model,
                           struct moment moment, uint64_t index, const Waka__Entry *entry)
{
    writer->model = model;
    writer->entry = entry;
    series_skip_to(writer->store, entry->follows);
    if (entry->n_events || entry->n_steps || writer->changes->len)
        record_entry(writer, moment, (struct local_row){index, entry->time_s}, entry);
    g_array_set_size(writer->changes, 0);
    bookmark_raise(writer->store, BOOKMARK_SEEN, index);
}
