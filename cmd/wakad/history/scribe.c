#include "cmd/wakad/history/scribe.h"

#include "cmd/wakad/history/accounting.h"
#include "cmd/wakad/history/annals.h"
#include "proto/arena.h"
#include "proto/message.h"
#include "sched/jobs/job.h"
#include "sched/jobs/outcome.h"
#include "sched/nodes/exit_status.h"

/* A job that the entry starts or ends. An event would not do: by the end of the entry the status of
 * the run that it tells of may be overwritten, or deleted. */
struct turn {
    uint64_t id;
    const Waka__JobSpec *spec;             /* NULL if the job is new. */
    const Waka__JobStatus *before, *after; /* NULL where the job does not exist. */
};

struct scribe {
    struct ledger *ledger;
    GArray *turns;
    struct accounting log;
};

static void clear_turn(void *data)
{
    struct turn *turn = data;
    message_unref(turn->spec);
    message_unref(turn->before);
    message_unref(turn->after);
}

struct scribe *scribe_new(struct ledger *ledger)
{
    struct scribe *scribe = g_new(struct scribe, 1);
    *scribe = (struct scribe){
        ledger, g_array_new(false, false, sizeof(struct turn)), {g_string_new(NULL)}};
    g_array_set_clear_func(scribe->turns, clear_turn);
    return scribe;
}

void scribe_free(struct scribe *scribe)
{
    g_array_unref(scribe->turns);
    g_string_free(scribe->log.text, true);
    g_free(scribe);
}

/* What a change of status means */

static bool is_active(const Waka__JobStatus *status)
{
    return status && (status->state == WAKA__JOB_STATE__JOB_STATE_RUNNING ||
                      status->state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED);
}

static bool is_completed(const Waka__JobStatus *status)
{
    return status && status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED;
}

static bool is_cancelled(const Waka__JobStatus *status)
{
    return status->stop && status->stop->cause == WAKA__STOP__CAUSE__CAUSE_CANCELLED;
}

static bool starts_run(const struct turn *turn)
{
    return turn->after && turn->after->attempt > (turn->before ? turn->before->attempt : 0);
}

static bool ends_run(const struct turn *turn)
{
    return is_active(turn->before) && (!is_active(turn->after) || starts_run(turn));
}

/* An array itself is no job: its members are recorded. */
static bool ends_wait(const struct turn *turn)
{
    return is_completed(turn->after) && !turn->after->array && !is_completed(turn->before) &&
           !is_active(turn->before) && !starts_run(turn);
}

static bool ends_array(const struct turn *turn)
{
    return is_completed(turn->after) && turn->after->array && !is_completed(turn->before);
}

void scribe_observe(struct scribe *scribe, struct key key, const void *record)
{
    if (key.table != WAKA__TABLE__TABLE_JOB_STATUS)
        return;
    const struct job *job = model_job(scribe->ledger->model, key.number);
    struct turn turn = {key.number, job ? job->spec : NULL, job ? job->status : NULL, record};
    if (!starts_run(&turn) && !ends_run(&turn) && !ends_wait(&turn) && !ends_array(&turn))
        return;
    message_ref(turn.spec);
    message_ref(turn.before);
    message_ref(turn.after);
    g_array_append_val(scribe->turns, turn);
}

/* Runs */

static Waka__PastRun *describe_job(struct arena *arena, const struct job *job, int64_t now_s)
{
    Waka__PastRun *run = arena_message(arena, waka__past_run);
    run->job = job->id;
    run->name = job->spec->name;
    run->user = job->spec->user;
    run->group = job->spec->group;
    run->account = job->spec->account;
    run->queue = job->spec->queue;
    run->qos = job->spec->qos;
    run->submitted_s = job->spec->submitted_s;
    run->walltime_s = job->spec->walltime_s;
    run->ended_s = now_s;
    return run;
}

static void add_share(struct arena *arena, Waka__PastRun *run, const Waka__Share *share)
{
    if (g_str_equal(share->node, GLOBAL_NODE))
        return;
    arena_append(arena, run, nodes, share->node);
    run->procs += share->resources->procs;
    for (size_t i = 0; i < share->resources->n_gres; i++)
        if (g_str_equal(share->resources->gres[i]->name, "gpus"))
            run->gpus += share->resources->gres[i]->count;
}

/* `job` is as it was while it ran. Only a lost one can end and be deleted by a single entry. */
static Waka__PastRun *describe_run(struct arena *arena, const struct job *job,
                                   const Waka__JobStatus *after, int64_t now_s)
{
    Waka__PastRun *run = describe_job(arena, job, now_s);
    run->attempt = job->status->attempt;
    run->started_s = job->status->started_s;
    run->elapsed_s = job_elapsed_s(job->status, now_s);
    for (size_t i = 0; i < job->status->n_shares; i++)
        add_share(arena, run, job->status->shares[i]);
    if (!after) {
        run->exit_status = RUN_LOST;
        return run;
    }
    run->note = after->note;
    if (after->attempt == run->attempt && after->started_s) {
        run->usage = after->usage;
        run->ended_s = after->ended_s;
        run->elapsed_s = MAX(after->ended_s - after->started_s - after->suspended_s, 0);
    }
    if (!is_completed(after) || after->attempt != run->attempt) {
        run->outcome = WAKA__PAST_RUN__OUTCOME__OUTCOME_REQUEUED;
        return run;
    }
    if (job_outcome(after) == OUTCOME(CANCELLED))
        run->outcome = WAKA__PAST_RUN__OUTCOME__OUTCOME_CANCELLED;
    run->job_outcome = after->outcome;
    run->exit_status = after->exit_status;
    return run;
}

static Waka__PastRun *describe_wait(struct arena *arena, const struct job *job, int64_t now_s)
{
    Waka__PastRun *run = describe_job(arena, job, now_s);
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

static void record_end(struct scribe *scribe, struct arena *arena, Waka__Chapter *chapter,
                       const struct job *running, const Waka__JobStatus *after)
{
    Waka__PastRun *run = describe_run(arena, running, after, scribe->log.moment.now_s);
    accounting_ended(&scribe->log, running, run);
    arena_append(arena, chapter, runs, run);
}

static void record_turn(struct scribe *scribe, struct arena *arena, Waka__Chapter *chapter,
                        const struct turn *turn)
{
    if (ends_run(turn))
        record_end(scribe, arena, chapter, &(struct job){turn->id, turn->spec, turn->before},
                   turn->after);
    const struct job *job = model_job(scribe->ledger->model, turn->id);
    if (job && starts_run(turn)) {
        accounting_started(&scribe->log, job);
        if (!is_active(job->status))
            record_end(scribe, arena, chapter, job, job->status);
    } else if (job && ends_wait(turn)) {
        arena_append(arena, chapter, runs, describe_wait(arena, job, scribe->log.moment.now_s));
    } else if (job && ends_array(turn)) {
        arena_append(arena, chapter, arrays, describe_array(arena, job));
    }
}

/* Events */

bool event_is_administrative(const Waka__Event *event)
{
    return event->privileged || (*event->actor && !g_str_has_prefix(event->kind, "job."));
}

static const struct job *job_of(const struct scribe *scribe, const Waka__Event *event)
{
    uint64_t id;
    return job_label_parse(event->subject, &id) ? model_job(scribe->ledger->model, id) : NULL;
}

static void account_for_event(struct scribe *scribe, const Waka__Event *event)
{
    bool submitted = g_str_equal(event->kind, "job.submitted");
    bool completed = g_str_equal(event->kind, "job.completed");
    bool stopping = g_str_equal(event->kind, "job.stopping");
    bool members_cancelled = g_str_equal(event->kind, "job.members_cancelled");
    const struct job *job =
        submitted || completed || stopping || members_cancelled ? job_of(scribe, event) : NULL;
    if (!job)
        return;
    if (submitted)
        accounting_queued(&scribe->log, job);
    else if (*event->actor && (!stopping || is_cancelled(job->status) || is_completed(job->status)))
        accounting_deleted(&scribe->log, job, event);
    else if (completed && job->status->attempt == 0)
        accounting_aborted(&scribe->log, job);
}

static void shelve(const struct scribe *scribe, enum shelf series, struct leaf leaf,
                   const Waka__Chapter *chapter)
{
    if (!chapter->n_events && !chapter->n_runs && !chapter->n_arrays)
        return;
    g_autoptr(GBytes) packed = message_pack(chapter);
    leaf.content = binary_of_bytes(packed);
    shelf_put(scribe->ledger->store, series, leaf);
}

static void record_entry(struct scribe *scribe, struct leaf leaf, const Waka__Entry *entry)
{
    g_autoptr(Arena) arena = arena_new();
    Waka__Chapter events = WAKA__CHAPTER__INIT, audit = events, runs = events;
    scribe->log = (struct accounting){g_string_truncate(scribe->log.text, 0),
                                      scribe->ledger->model->cluster->name,
                                      ledger_moment(scribe->ledger, entry->time_s)};
    events.events = entry->events;
    events.n_events = entry->n_events;
    for (size_t i = 0; i < entry->n_events; i++) {
        account_for_event(scribe, entry->events[i]);
        if (event_is_administrative(entry->events[i]))
            arena_append(arena, &audit, events, entry->events[i]);
    }
    for (unsigned i = 0; i < scribe->turns->len; i++)
        record_turn(scribe, arena, &runs, &g_array_index(scribe->turns, struct turn, i));

    shelve(scribe, SHELF_EVENTS, leaf, &events);
    shelve(scribe, SHELF_AUDIT, leaf, &audit);
    shelve(scribe, SHELF_RUNS, leaf, &runs);
    leaf.content = binary_of_string(scribe->log.text->str);
    if (leaf.content.len)
        shelf_put(scribe->ledger->store, SHELF_ACCOUNTING, leaf);
}

void scribe_conclude(struct scribe *scribe, uint64_t index, const Waka__Entry *entry)
{
    annals_skip_to(scribe->ledger->store, entry->follows);
    if (entry->n_events || scribe->turns->len)
        record_entry(scribe, (struct leaf){index, entry->time_s}, entry);
    g_array_set_size(scribe->turns, 0);
    bookmark_raise(scribe->ledger->store, BOOKMARK_SEEN, index);
}
