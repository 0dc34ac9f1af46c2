#include "sched/rules/cluster/reconcile.h"

#include "proto/base/idioms.h"
#include "sched/lifecycle/propagate.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/lifecycle/transition.h"
#include "sched/policy/run_charge.h"
#include "sched/text/ranges.h"

struct reconciler {
    struct draft *draft;
    struct arena *arena;
    const char *node_name;
    uint64_t adopted, vanished, finished;
    uint64_t last_job_id;
};

bool recovery_needs_inventory(const struct model *model, const Waka__Node *record)
{
    uint64_t incarnation = model->cluster->incarnation;
    return incarnation > 1 && (!record || record->surveyed_in != incarnation);
}

bool recovery_awaits(const struct model *model, const Waka__Node *record)
{
    return model->cluster->recovery && !record->lost && recovery_needs_inventory(model, record);
}

static uint64_t highest_number(const Waka__HeldRun *run)
{
    uint64_t plain_id = run->spec ? run->spec->plain_id : 0;
    return MAX(job_number(run->job), plain_id < JOB_NUMBER_MAX ? plain_id : 0);
}

static bool is_well_formed(const Waka__HeldRun *run)
{
    if (!run->attempt || !run->spec || !run->spec->launch || !run->spec->n_chunks ||
        run->spec->array || !run->n_shares || !job_number(run->job) ||
        job_number(run->job) >= JOB_NUMBER_MAX)
        return false;
    for (size_t i = 0; i < run->spec->n_chunks; i++)
        if (!run->spec->chunks[i]->unit || !run->spec->chunks[i]->count)
            return false;
    for (size_t i = 0; i < run->n_shares; i++)
        if (!run->shares[i]->resources)
            return false;
    return true;
}

static bool has_script_here(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    return g_str_equal(run->shares[0]->node, reconciler->node_name);
}

/* A run's other nodes would kill their parts if they found them unlisted. So their word is taken
 * too, until the first node is heard, which then bears it out or has the run set aside. */
static bool is_believed(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    if (has_script_here(reconciler, run))
        return true;
    const struct model *model = reconciler->draft->model;
    const struct node *first = model_node(model, run->shares[0]->node);
    Waka__JobStatus placed = {.shares = run->shares, .n_shares = run->n_shares};
    return model_has_format(model, 2) && first && recovery_awaits(model, first->record) &&
           run_has_share_on(&placed, reconciler->node_name);
}

/* If the gap in ids was too small, a new job may have the id of one that the records lacked. */
static bool is_same_job(const Waka__JobSpec *known, const Waka__JobSpec *held)
{
    return known->submitted_s == held->submitted_s && g_str_equal(known->user, held->user);
}

static bool is_adoptable(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    const struct model *model = reconciler->draft->model;
    const struct job *job = model_job(model, run->job);
    /* After the release, only what lies on this node alone cannot have been given away. */
    bool is_late = !model->cluster->recovery;
    if (is_late && run->n_shares > 1)
        return false;
    if (!job)
        return true;
    if (!is_same_job(job->spec, run->spec) || run->attempt <= job->status->attempt ||
        job->spec->array || job->status->state == STATE(COMPLETED))
        return false;
    return !is_late || job->status->state == STATE(QUEUED);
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
static void extend_unknown_array(const struct reconciler *reconciler, const struct job *array,
                                 const Waka__HeldRun *run)
{
    uint32_t index = job_index(run->job);
    Waka__ArraySpec shape = WAKA__ARRAY_SPEC__INIT;
    shape.step = 1;
    shape.places = ranges_union(reconciler->arena, array ? array->spec->array->places : NULL,
                                ranges_of(reconciler->arena, index, index));
    Waka__JobSpec spec = spec_without_script(run->spec);
    spec.array = &shape;

    Waka__ArrayStatus none = WAKA__ARRAY_STATUS__INIT;
    Waka__JobStatus status = job_first_status(&spec);
    status.array = array ? array->status->array : &none;
    draft_put(reconciler->draft, KEY(JOB_SPEC, job_number(run->job), ""), &spec);
    draft_put(reconciler->draft, KEY(JOB_STATUS, job_number(run->job), ""), &status);
}

static bool take_pending_member(const struct reconciler *reconciler, const struct job *array,
                                uint32_t index)
{
    uint32_t place = index / array->spec->array->step;
    Waka__ArrayStatus members = *array->status->array;
    if (!ranges_have(members.pending, place))
        return false;
    Waka__Ranges **sets[] = {&members.pending, &members.user_held, &members.system_held,
                             &members.batch_held};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        *sets[i] =
            ranges_without(reconciler->arena, *sets[i], ranges_of(reconciler->arena, place, place));
    Waka__JobStatus status = *array->status;
    status.array = &members;
    draft_put(reconciler->draft, KEY(JOB_STATUS, array->id, ""), &status);
    return true;
}

/* For a member that is not a job in the records. False if it has no place in its array. */
static bool make_room_in_array(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    const struct job *array = model_job(reconciler->draft->model, job_number(run->job));
    if (array && (!array->spec->array || !is_same_job(array->spec, run->spec)))
        return false;
    if (array && *array->spec->script_digest)
        return take_pending_member(reconciler, array, job_index(run->job));
    extend_unknown_array(reconciler, array, run);
    return true;
}

/* Runs */

static void put_adopted_spec(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    const struct model *model = reconciler->draft->model;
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
    draft_put(reconciler->draft, KEY(JOB_SPEC, run->job, ""), &spec);
}

/* False if it has no place in its array. */
static bool put_running(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    struct draft *draft = reconciler->draft;
    const struct job *job = model_job(draft->model, run->job);
    if (!job && job_is_member(run->job) && !make_room_in_array(reconciler, run))
        return false;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    if (job) {
        /* It has started, so what it waited for is over; jobs_settle() needs the bits to say so. */
        status.holds = job->status->holds & JOB_WAITS;
        status.held_s = job->status->held_s;
        /* The records may have an earlier run under way, of which nobody knows the end. */
        Waka__JobStatus earlier = *job->status;
        run_charge_waive(reconciler->arena, &earlier);
        run_charge_settle(draft, reconciler->arena, job->spec, &earlier);
    }
    status_enter(&status, STATE(RUNNING), CLAMP(run->started_s, 1, draft->moment.now_s));
    if (run->suspended)
        status_enter(&status, STATE(SUSPENDED), draft->moment.now_s);
    status.attempt = run->attempt;
    status.shares = run->shares;
    status.n_shares = run->n_shares;
    status.note = "adopted after a restore";
    run_charge_begin(draft, reconciler->arena, run->spec, &status);
    put_adopted_spec(reconciler, run);
    draft_put(draft, KEY(JOB_STATUS, run->job, ""), &status);
    draft_job_event(draft, EVENT_JOB_ADOPTED, run->job, "attempt %u, on %s", run->attempt,
                    run->shares[0]->node);
    if (run->n_shares > 1 && model_has_format(draft->model, 2))
        sisters_spread(draft, model_job(draft->model, run->job));
    return true;
}

static void follow_suspension(struct draft *draft, const struct job *job, const Waka__HeldRun *run)
{
    Waka__JobStatus status = *job->status;
    if (run->suspended == (status.state == STATE(SUSPENDED)))
        return;
    /* Nobody knows when it resumed, so none of the time counts as suspended. */
    if (run->suspended)
        status_enter(&status, STATE(SUSPENDED), draft->moment.now_s);
    else
        status_enter(&status, STATE(RUNNING), status.suspended_since_s);
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), &status);
}

/* Most likely it ran to its end, and the result went with the lost records. Only a person can tell,
 * so it is neither run again nor called a failure, which would settle what depends on it. */
static void set_aside(struct reconciler *reconciler, const struct job *job)
{
    struct draft *draft = reconciler->draft;
    reconciler->vanished++;
    if (job->status->stop && !job->status->stop->requeue) {
        Waka__RunReport report = WAKA__RUN_REPORT__INIT;
        report.exit_status = RUN_LOST;
        run_end(draft, job, &report);
        return;
    }
    Waka__JobStatus status = *job->status;
    status.holds |= HOLD(SYSTEM);
    run_charge_waive(reconciler->arena, &status);
    status.note = "it left its node before a restore, and its result is unknown";
    job_transition(draft, job, status, STATE(QUEUED), EVENT_JOB_HELD, "%s", status.note);
}

static const Waka__HeldRun *find_run(const Waka__Inventory *inventory, const struct job *job)
{
    for (size_t i = 0; i < inventory->n_runs; i++)
        if (inventory->runs[i]->job == job->id &&
            inventory->runs[i]->attempt == job->status->attempt)
            return inventory->runs[i];
    return NULL;
}

static void review_recorded_runs(struct reconciler *reconciler, const Waka__Inventory *inventory)
{
    const struct node *node = model_node(reconciler->draft->model, reconciler->node_name);
    g_autoptr(GArray) tenants = g_array_copy(node->tenants);
    for_each_item (const struct node_job, each, tenants) {
        const struct job *job = each->job;
        if (!run_is_on(job, node->name))
            continue;
        const Waka__HeldRun *run = find_run(inventory, job);
        if (!run) {
            set_aside(reconciler, job);
            continue;
        }
        sisters_note_script(reconciler->draft, job);
        follow_suspension(reconciler->draft, job, run);
    }
}

static void put_totals(const struct reconciler *reconciler)
{
    Waka__Cluster cluster = *reconciler->draft->model->cluster;
    cluster.last_job_id = MAX(cluster.last_job_id, reconciler->last_job_id);
    if (cluster.recovery) {
        cluster.recovery = arena_copy(reconciler->arena, cluster.recovery);
        cluster.recovery->adopted += reconciler->adopted;
        cluster.recovery->vanished += reconciler->vanished;
        if (model_has_format(reconciler->draft->model, 2))
            cluster.recovery->finished += reconciler->finished;
    }
    draft_put(reconciler->draft, KEY(CLUSTER, 0, ""), &cluster);
}

void recovery_adopt(struct draft *draft, const char *node_name, const Waka__Inventory *inventory)
{
    struct reconciler reconciler = {draft, draft->arena, node_name};
    for (size_t i = 0; i < inventory->n_runs; i++) {
        const Waka__HeldRun *run = inventory->runs[i];
        if (!is_well_formed(run) || !is_believed(&reconciler, run))
            continue;
        reconciler.last_job_id = MAX(reconciler.last_job_id, highest_number(run));
        reconciler.adopted += is_adoptable(&reconciler, run) && put_running(&reconciler, run);
    }
    review_recorded_runs(&reconciler, inventory);
    put_totals(&reconciler);
}

/* Runs that have finished */

static bool ended_its_job(const Waka__FinishedRun *finished)
{
    if (finished->report->exit_status == RUN_LOST)
        return finished->run->spec->not_rerunnable;
    return finished->report->unprompted || !finished->stop || !finished->stop->requeue;
}

/* A job that is not in the records either is newer than they are, or had left the queue. */
static bool is_news(const struct reconciler *reconciler, const Waka__FinishedRun *finished)
{
    const struct model *model = reconciler->draft->model;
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

static bool is_recorded_as_running(const struct reconciler *reconciler, const Waka__HeldRun *run)
{
    const struct job *job = model_job(reconciler->draft->model, run->job);
    return job && is_same_job(job->spec, run->spec) && job->status->attempt == run->attempt &&
           run_is_on(job, reconciler->node_name);
}

/* Gives the job the status that it had just before its run ended. A run that was stopped for a
 * reason that its node has forgotten counts as cancelled. */
static void put_ending(const struct reconciler *reconciler, const struct job *job,
                       const Waka__FinishedRun *finished)
{
    Waka__JobStatus status = *job->status;
    if (status.state == STATE(SUSPENDED))
        status_enter(&status, STATE(RUNNING), status.suspended_since_s);
    if (!status.stop) {
        status.note = "";
        status.stop = finished->stop;
    }
    if (!status.stop && !finished->report->unprompted)
        status.stop = arena_message(reconciler->arena, waka__stop);
    draft_put(reconciler->draft, KEY(JOB_STATUS, job->id, ""), &status);
}

static void learn_one(struct reconciler *reconciler, const Waka__FinishedRun *finished)
{
    const Waka__HeldRun *run = finished->run;
    if (!run || !finished->report || !is_well_formed(run) || !has_script_here(reconciler, run))
        return;
    reconciler->last_job_id = MAX(reconciler->last_job_id, highest_number(run));
    if (!is_recorded_as_running(reconciler, run) &&
        !(is_news(reconciler, finished) && put_running(reconciler, run)))
        return;
    jobs_settle(reconciler->draft);
    const struct job *job = model_job(reconciler->draft->model, run->job);
    put_ending(reconciler, job, finished);
    Waka__RunReport report = *finished->report;
    report.note = g_strdelimit(arena_printf(reconciler->arena, "%s", report.note), "\t\r\n", ' ');
    /* As of the time at which it ended, so that it is billed and shown for that time. */
    int64_t now_s = reconciler->draft->moment.now_s;
    int64_t ran_s = run_measured_s(report.usage);
    reconciler->draft->moment.now_s =
        MIN(job->status->started_s + job->status->suspended_s + ran_s, now_s);
    run_end(reconciler->draft, job, &report);
    reconciler->draft->moment.now_s = now_s;
    jobs_settle(reconciler->draft);
    reconciler->finished++;
}

void recovery_learn(struct draft *draft, const char *node_name, const Waka__FinishedRuns *runs)
{
    struct reconciler reconciler = {draft, draft->arena, node_name};
    for (size_t i = 0; i < runs->n_runs; i++)
        learn_one(&reconciler, runs->runs[i]);
    if (runs->n_runs)
        put_totals(&reconciler);
}
