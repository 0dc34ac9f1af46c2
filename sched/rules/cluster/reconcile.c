/* Squaring restored records with one node's account of its runs. */
#include "proto/arena.h"
#include "proto/message.h"
#include "sched/lifecycle/propagate.h"
#include "sched/lifecycle/run_end.h"
#include "sched/model/exit_status.h"
#include "sched/model/job.h"
#include "sched/rules/cluster/recovery.h"
#include "sched/text/ranges.h"

struct survey {
    struct draft *draft;
    struct arena *arena;
    const char *node_name;
    uint64_t adopted, vanished, finished;
    uint64_t last_job_id;
};

static bool is_well_formed(const struct survey *survey, const Waka__HeldRun *run)
{
    if (!run->attempt || !run->spec || !run->spec->launch || !run->spec->n_chunks ||
        run->spec->array || !run->n_shares || !job_number(run->job) ||
        job_number(run->job) >= JOB_NUMBER_MAX ||
        !g_str_equal(run->shares[0]->node, survey->node_name))
        return false;
    for (size_t i = 0; i < run->spec->n_chunks; i++)
        if (!run->spec->chunks[i]->unit || !run->spec->chunks[i]->count)
            return false;
    for (size_t i = 0; i < run->n_shares; i++)
        if (!run->shares[i]->resources)
            return false;
    return true;
}

/* If the gap in ids was too small, a new job may have the id of one that the records lacked. */
static bool is_same_job(const Waka__JobSpec *known, const Waka__JobSpec *held)
{
    return known->submitted_s == held->submitted_s && g_str_equal(known->user, held->user);
}

static bool is_adoptable(const struct survey *survey, const Waka__HeldRun *run)
{
    const struct model *model = survey->draft->model;
    const struct job *job = model_job(model, run->job);
    /* After the release, only what lies on this node alone cannot have been given away. */
    bool is_late = !model->cluster->recovery;
    if (is_late && run->n_shares > 1)
        return false;
    if (!job)
        return true;
    if (!is_same_job(job->spec, run->spec) || run->attempt <= job->status->attempt ||
        job->spec->array || job->status->state == WAKA__JOB_STATE__JOB_STATE_COMPLETED)
        return false;
    return !is_late || job->status->state == WAKA__JOB_STATE__JOB_STATE_QUEUED;
}

/* An agent keeps no script, so a job that only it knows can never run again. */
static Waka__JobSpec spec_without_script(const Waka__JobSpec *held)
{
    Waka__JobSpec spec = *held;
    spec.script_digest = spec.environment_digest = "";
    spec.not_rerunnable = true;
    spec.n_conditions = 0;
    return spec;
}

/* Arrays */

/* An array that the records lack is made up of the members that turn out to be running. */
static void extend_unknown_array(const struct survey *survey, const struct job *array,
                                 const Waka__HeldRun *run)
{
    uint32_t index = job_index(run->job);
    Waka__ArraySpec shape = WAKA__ARRAY_SPEC__INIT;
    shape.step = 1;
    shape.places = ranges_union(survey->arena, array ? array->spec->array->places : NULL,
                                ranges_of(survey->arena, index, index));
    Waka__JobSpec spec = spec_without_script(run->spec);
    spec.array = &shape;

    Waka__ArrayStatus none = WAKA__ARRAY_STATUS__INIT;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    status.state = WAKA__JOB_STATE__JOB_STATE_ARRAY;
    status.array = array ? array->status->array : &none;
    draft_put(survey->draft, KEY(JOB_SPEC, job_number(run->job), ""), &spec);
    draft_put(survey->draft, KEY(JOB_STATUS, job_number(run->job), ""), &status);
}

static bool take_pending_member(const struct survey *survey, const struct job *array,
                                uint32_t index)
{
    uint32_t place = index / array->spec->array->step;
    Waka__ArrayStatus members = *array->status->array;
    if (!ranges_have(members.pending, place))
        return false;
    Waka__Ranges **sets[] = {&members.pending, &members.user_held, &members.system_held,
                             &members.batch_held};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        *sets[i] = ranges_without(survey->arena, *sets[i], ranges_of(survey->arena, place, place));
    Waka__JobStatus status = *array->status;
    status.array = &members;
    draft_put(survey->draft, KEY(JOB_STATUS, array->id, ""), &status);
    return true;
}

/* For a member that is not a job in the records. False if it has no place in its array. */
static bool make_room_in_array(const struct survey *survey, const Waka__HeldRun *run)
{
    const struct job *array = model_job(survey->draft->model, job_number(run->job));
    if (array && (!array->spec->array || !is_same_job(array->spec, run->spec)))
        return false;
    if (array && *array->spec->script_digest)
        return take_pending_member(survey, array, job_index(run->job));
    extend_unknown_array(survey, array, run);
    return true;
}

/* Runs */

static void set_pace(Waka__JobStatus *status, const Waka__HeldRun *run, int64_t now_s)
{
    status->state =
        run->suspended ? WAKA__JOB_STATE__JOB_STATE_SUSPENDED : WAKA__JOB_STATE__JOB_STATE_RUNNING;
    status->suspended_since_s = run->suspended ? now_s : 0;
    status->preempted_by = 0;
    status->holds &= ~WAKA__HOLD__HOLD_SUSPENSION;
}

static void put_adopted_spec(const struct survey *survey, const Waka__HeldRun *run)
{
    const struct model *model = survey->draft->model;
    const struct job *known = model_job(model, run->job) ?: model_job(model, job_number(run->job));
    Waka__JobSpec spec = spec_without_script(run->spec);
    if (known && *known->spec->script_digest) {
        spec.script_digest = known->spec->script_digest;
        spec.environment_digest = known->spec->environment_digest;
        spec.not_rerunnable = run->spec->not_rerunnable;
    }
    if (known && known->id == run->job) {
        spec.conditions = known->spec->conditions;
        spec.n_conditions = known->spec->n_conditions;
    }
    draft_put(survey->draft, KEY(JOB_SPEC, run->job, ""), &spec);
}

/* False if it has no place in its array. */
static bool put_running(const struct survey *survey, const Waka__HeldRun *run)
{
    struct draft *draft = survey->draft;
    const struct job *job = model_job(draft->model, run->job);
    if (!job && job_is_member(run->job) && !make_room_in_array(survey, run))
        return false;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    if (job) {
        /* It has started, so what it waited for is over; jobs_settle() needs the bits to say so. */
        status.holds =
            job->status->holds & (WAKA__HOLD__HOLD_DEPENDENCY | WAKA__HOLD__HOLD_START_TIME);
        status.held_s = job->status->held_s;
    }
    status.attempt = run->attempt;
    status.shares = run->shares;
    status.n_shares = run->n_shares;
    status.started_s = CLAMP(run->started_s, 1, draft->moment.now_s);
    status.note = "adopted after a restore";
    set_pace(&status, run, draft->moment.now_s);
    put_adopted_spec(survey, run);
    draft_put(draft, KEY(JOB_STATUS, run->job, ""), &status);
    draft_job_event(draft, "job.adopted", run->job, "attempt %u, on %s", run->attempt,
                    survey->node_name);
    return true;
}

static void follow_pace(struct draft *draft, const struct job *job, const Waka__HeldRun *run)
{
    Waka__JobStatus status = *job->status;
    if (run->suspended == (status.state == WAKA__JOB_STATE__JOB_STATE_SUSPENDED))
        return;
    set_pace(&status, run, draft->moment.now_s);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* Most likely it ran to its end, and the result went with the lost records. Only a person can tell,
 * so it is neither run again nor called a failure, which would settle what depends on it. */
static void set_aside(struct survey *survey, const struct job *job)
{
    struct draft *draft = survey->draft;
    survey->vanished++;
    if (job->status->stop && !job->status->stop->requeue) {
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        report.exit_status = RUN_LOST;
        run_end(draft, job, &report);
        return;
    }
    Waka__JobStatus status = *job->status;
    status.state = WAKA__JOB_STATE__JOB_STATE_QUEUED;
    status.holds = (status.holds & ~WAKA__HOLD__HOLD_SUSPENSION) | WAKA__HOLD__HOLD_SYSTEM;
    status.held_since_s = status.ended_s = draft->moment.now_s;
    status.suspended_since_s = 0;
    status.preempted_by = 0;
    status.stop = NULL;
    status.note = "it left its node before a restore, and its result is unknown";
    draft_job_event(draft, "job.held", job->id, "%s", status.note);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static const Waka__HeldRun *find_run(const Waka__Inventory *inventory, const struct job *job)
{
    for (size_t i = 0; i < inventory->n_runs; i++)
        if (inventory->runs[i]->job == job->id &&
            inventory->runs[i]->attempt == job->status->attempt)
            return inventory->runs[i];
    return NULL;
}

static void review_recorded_runs(struct survey *survey, const Waka__Inventory *inventory)
{
    const struct node *node = model_node(survey->draft->model, survey->node_name);
    g_autoptr(GArray) tenants = g_array_copy(node->tenants);
    for (unsigned i = 0; i < tenants->len; i++) {
        const struct job *job = g_array_index(tenants, struct node_job, i).job;
        if (!run_is_on(job, node->name))
            continue;
        const Waka__HeldRun *run = find_run(inventory, job);
        if (run)
            follow_pace(survey->draft, job, run);
        else
            set_aside(survey, job);
    }
}

static void put_totals(const struct survey *survey)
{
    Waka__Cluster cluster = *survey->draft->model->cluster;
    Waka__Recovery recovery;
    cluster.last_job_id = MAX(cluster.last_job_id, survey->last_job_id);
    if (cluster.recovery) {
        recovery = *cluster.recovery;
        recovery.adopted += survey->adopted;
        recovery.vanished += survey->vanished;
        if (model_has_format(survey->draft->model, 2))
            recovery.finished += survey->finished;
        cluster.recovery = &recovery;
    }
    draft_put(survey->draft, KEY(CLUSTER, 0, ""), &cluster);
}

void recovery_adopt(struct draft *draft, const char *node_name, const Waka__Inventory *inventory)
{
    g_autoptr(Arena) arena = arena_new();
    struct survey survey = {draft, arena, node_name};
    for (size_t i = 0; i < inventory->n_runs; i++) {
        const Waka__HeldRun *run = inventory->runs[i];
        if (!is_well_formed(&survey, run))
            continue;
        survey.last_job_id = MAX(survey.last_job_id, job_number(run->job));
        survey.adopted += is_adoptable(&survey, run) && put_running(&survey, run);
    }
    review_recorded_runs(&survey, inventory);
    put_totals(&survey);
}

/* Runs that have finished */

static bool ended_its_job(const Waka__FinishedRun *finished)
{
    if (finished->report->exit_status == RUN_LOST)
        return finished->run->spec->not_rerunnable;
    return finished->report->unprompted || !finished->stop || !finished->stop->requeue;
}

/* A job that is not in the records either is newer than they are, or had left the queue. */
static bool is_news(const struct survey *survey, const Waka__FinishedRun *finished)
{
    const struct model *model = survey->draft->model;
    const Waka__HeldRun *run = finished->run;
    const struct job *job = model_job(model, run->job);
    if (job)
        return is_same_job(job->spec, run->spec) && !job->spec->array &&
               run->attempt > job->status->attempt && !job_has_ended(job->status) &&
               (model->cluster->recovery || job_is_waiting(job->status));
    if (!ended_its_job(finished))
        return false;
    const struct job *array = model_job(model, job_number(run->job));
    const Waka__Recovery *recovery = model->cluster->recovery;
    return (array && *array->spec->script_digest) ||
           (recovery && job_number(run->job) >= recovery->first_skipped_id);
}

static bool is_recorded_as_running(const struct survey *survey, const Waka__HeldRun *run)
{
    const struct job *job = model_job(survey->draft->model, run->job);
    return job && is_same_job(job->spec, run->spec) && job->status->attempt == run->attempt &&
           run_is_on(job, survey->node_name);
}

/* Gives the job the status that it had just before its run ended. A run that was stopped for a
 * reason that its node has forgotten counts as cancelled. */
static void put_ending(const struct survey *survey, const struct job *job,
                       const Waka__FinishedRun *finished)
{
    Waka__JobStatus status = *job->status;
    status.resumed_s = status.suspended_since_s ?: status.resumed_s;
    status.suspended_since_s = 0;
    status.state = WAKA__JOB_STATE__JOB_STATE_RUNNING;
    if (!status.stop) {
        status.note = "";
        status.stop = finished->stop;
    }
    if (!status.stop && !finished->report->unprompted)
        status.stop = arena_message(survey->arena, waka__stop);
    draft_put(survey->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* As of the time at which it ended, so that it is billed and shown for that time. */
static void end_in_the_past(struct draft *draft, const struct job *job,
                            const Waka__RunReport *report)
{
    int64_t now_s = draft->moment.now_s;
    int64_t ran_s = run_measured_s(report->usage);
    draft->moment.now_s = MIN(job->status->started_s + job->status->suspended_s + ran_s, now_s);
    run_end(draft, job, report);
    draft->moment.now_s = now_s;
}

static void learn_one(struct survey *survey, const Waka__FinishedRun *finished)
{
    const Waka__HeldRun *run = finished->run;
    if (!run || !finished->report || !is_well_formed(survey, run))
        return;
    survey->last_job_id = MAX(survey->last_job_id, job_number(run->job));
    if (!is_recorded_as_running(survey, run) &&
        !(is_news(survey, finished) && put_running(survey, run)))
        return;
    jobs_settle(survey->draft);
    const struct job *job = model_job(survey->draft->model, run->job);
    put_ending(survey, job, finished);
    Waka__RunReport report = *finished->report;
    report.note = g_strdelimit(arena_printf(survey->arena, "%s", report.note), "\t\r\n", ' ');
    end_in_the_past(survey->draft, job, &report);
    jobs_settle(survey->draft);
    survey->finished++;
}

void recovery_learn(struct draft *draft, const char *node_name, const Waka__FinishedRuns *runs)
{
    g_autoptr(Arena) arena = arena_new();
    struct survey survey = {draft, arena, node_name};
    for (size_t i = 0; i < runs->n_runs; i++)
        learn_one(&survey, runs->runs[i]);
    if (runs->n_runs)
        put_totals(&survey);
}
