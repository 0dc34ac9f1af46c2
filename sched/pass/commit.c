/* Checking a plan against a model that may have moved on, and writing what still holds.
 *
 * Room and limits are counted again from the model. Admission to reservations is not: it stands as
 * long as the job, its nodes, the reservations and the configuration are as the pass saw them, and
 * the start is not so late that it meets another window. */
#include "sched/pass/commit.h"

#include <inttypes.h>

#include "proto/base/short_names.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/lifecycle/node_power.h"
#include "sched/lifecycle/sisters.h"
#include "sched/lifecycle/transition.h"
#include "sched/model/class_choices.h"
#include "sched/model/licences.h"
#include "sched/model/selector.h"
#include "sched/pass/fingerprint.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/host_limits.h"
#include "sched/policy/limits.h"
#include "sched/policy/policy.h"
#include "sched/resource/gres.h"

/* Room */

/* Whether what is wanted of one kind, with its types, fits beside what the jobs there hold. */
static bool gres_fit(const struct model *model, const struct node *node,
                     const Waka__Resources *wanted, const char *kind)
{
    const GArray *holders = node ? node->tenants : model_token_users(model);
    int64_t left =
        node ? (int64_t)gres_count_in(node->profile->capacity, kind)
             : config_token_count(model->config, kind) - licences_used_outside(model, kind);
    for (unsigned i = 0; holders && i < holders->len; i++)
        left -= (int64_t)gres_count_in(g_array_index(holders, struct node_job, i).resources, kind);
    return (int64_t)gres_count_in(wanted, kind) <= left;
}

static bool node_has_room(const struct node *node, uint64_t procs, uint64_t memory_mb)
{
    uint64_t used_mb = 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct node_job *tenant = &g_array_index(node->tenants, struct node_job, i);
        procs += tenant->job->status->state == STATE(RUNNING) ? tenant->resources->procs : 0;
        used_mb += tenant->resources->memory_mb;
    }
    return procs <= node->profile->capacity->procs &&
           (!memory_mb || used_mb + memory_mb <= node->profile->capacity->memory_mb);
}

static bool share_fits(const struct model *model, const Waka__Share *share)
{
    const Waka__Resources *wanted = share->resources;
    const struct node *node = model_node(model, share->node);
    if (node ? !node_takes_jobs(node) || !node_has_room(node, wanted->procs, wanted->memory_mb)
             : !g_str_equal(share->node, GLOBAL_NODE))
        return false;
    for (size_t i = 0; i < wanted->n_gres; i++) {
        const char *name = wanted->gres[i]->name;
        g_autofree char *base = g_strndup(name, gres_base_length(name));
        if (!gres_fit(model, node, wanted, name) || !gres_fit(model, node, wanted, base))
            return false;
    }
    return true;
}

static bool delays_reboot(const struct model *model, const Waka__Share *share, int64_t end_s)
{
    const struct node *node = model_node(model, share->node);
    return node && node_is_in_stage(node, REBOOT_STAGE(DRAINING)) &&
           end_s > node_busy_until_s(node);
}

/* Actions */

static void put_status(struct draft *draft, const struct job *job, const Waka__JobStatus *status)
{
    draft_put(draft, KEY(JOB_STATUS, job->id, ""), status);
}

static bool preempt_job(struct draft *draft, const Waka__Action__Victim *victim, uint64_t by)
{
    const struct job *job = model_job(draft->model, victim->job);
    if (!job || job->status->state != STATE(RUNNING) || job->status->attempt != victim->attempt ||
        job->status->stop)
        return false;
    const struct config *config = draft->model->config;
    g_autofree char *note = g_strdup_printf("preempted by job %s", job_label(by).text);
    Waka__JobStatus status = *job->status;
    status.preempted_by = by;
    status.note = note;
    if (config->preempt_policy == PREEMPT_SUSPEND) {
        job_transition(draft, job, status, STATE(SUSPENDED), EVENT_JOB_PREEMPTED, "%s", note);
        return true;
    }
    Waka__Stop stop = WAKA__STOP__INIT;
    stop.cause = CAUSE(PREEMPTED);
    stop.requeue = config->preempt_policy == PREEMPT_REQUEUE && !job->spec->not_rerunnable;
    stop.grace_s = config->preempt_grace_s;
    stop.ordered_s = draft->moment.now_s;
    status.stop = &stop;
    put_status(draft, job, &status);
    draft_job_event(draft, EVENT_JOB_PREEMPTED, job->id, "%s", note);
    return true;
}

static bool limits_admit(const struct draft *draft, struct policy *policy, const struct job *job,
                         const Waka__Action *action)
{
    const struct config *config = draft->model->config;
    int64_t now_s = draft->moment.now_s;
    struct job_demand demand = policy_demand(policy, job->spec);
    if (demand.policy->has_own_nodes &&
        charge_is_on_own_nodes(config, job->spec, action->shares, action->n_shares))
        demand = policy_demand_on_own_nodes(demand);
    if (!demand.policy->limited)
        return true;
    demand = demand_of_run(demand, action->shares, action->n_shares);
    if (!limits_allow(&demand, now_s, LIMIT_HARD, NULL) ||
        !host_limits_allow_shares(&demand, now_s, action->shares, action->n_shares, NULL))
        return false;
    limits_charge(&demand, CHARGE_RUN, now_s, action->shares, action->n_shares);
    return true;
}

/* The job as the pass saw it: in the class that the action names, if it names one. */
static Waka__JobSpec spec_for(const struct job *job, const Waka__Action *action)
{
    const ClassChoice *choice = class_choice_named(job->spec, action->queue);
    return choice ? job_in_class(job->spec, choice) : *job->spec;
}

static bool is_ready(const struct draft *draft, const struct job *job, const Waka__Action *action)
{
    Waka__JobSpec spec = spec_for(job, action);
    return job->status->state == STATE(QUEUED) && !job->status->holds &&
           action->fingerprint ==
               fingerprint_of_action(draft->model, &spec, action->shares, action->n_shares);
}

static void enter_class(struct draft *draft, const struct job *job, const Waka__Action *action)
{
    Waka__JobSpec spec = spec_for(job, action);
    spec.revision++;
    draft_put(draft, KEY(JOB_SPEC, job->id, ""), &spec);
}

static int compare_shares(const void *left_slot, const void *right_slot)
{
    const Waka__Share *left = *(Waka__Share *const *)left_slot;
    const Waka__Share *right = *(Waka__Share *const *)right_slot;
    return share_is_global(left) - share_is_global(right)
               ?: node_name_compare(left->node, right->node);
}

/* Slurm's users take a job's nodes to be in the order of their names, with the script on the first.
 */
static Waka__Share **shares_in_order(struct draft *draft, const struct job *job,
                                     const Waka__Action *action)
{
    if (!job->spec->request || !job->spec->request->splits_freely)
        return action->shares;
    Waka__Share **shares = arena_keep(
        draft->arena, g_memdup2(action->shares, action->n_shares * sizeof(Waka__Share *)), g_free);
    qsort(shares, action->n_shares, sizeof(Waka__Share *), compare_shares);
    return shares;
}

static bool start(struct draft *draft, const struct job *job, const Waka__Action *action,
                  struct policy *policy)
{
    int64_t now_s = draft->moment.now_s;
    if (!is_ready(draft, job, action) || now_s > action->latest_s)
        return false;
    if (*action->queue)
        enter_class(draft, job, action);
    for (size_t i = 0; i < action->n_shares; i++)
        if (!share_fits(draft->model, action->shares[i]) ||
            delays_reboot(draft->model, action->shares[i], now_s + job->spec->walltime_s))
            return false;
    if (!limits_admit(draft, policy, job, action))
        return false;

    Waka__JobStatus status = *job->status;
    status.shares = shares_in_order(draft, job, action);
    status.n_shares = action->n_shares;
    status.sisters = sisters_for_start(draft->arena, draft->model, &status);
    job_transition(draft, job, status, STATE(RUNNING), EVENT_JOB_STARTED, "attempt %u on %s",
                   status.attempt + 1, status.shares[0]->node);
    return true;
}

static bool resume(struct draft *draft, const struct job *job)
{
    Waka__JobStatus status = *job->status;
    if (status.state != STATE(SUSPENDED) || status.stop || status.holds)
        return false;
    for (size_t i = 0; i < status.n_shares; i++) {
        const struct node *node = model_node(draft->model, status.shares[i]->node);
        if (node &&
            (node->record->lost || !node_has_room(node, status.shares[i]->resources->procs, 0)))
            return false;
    }
    status.note = "";
    job_transition(draft, job, status, STATE(RUNNING), EVENT_JOB_RESUMED, "resumed");
    return true;
}

static bool annotate(struct draft *draft, const struct job *job, const Waka__Action *action)
{
    Waka__JobStatus status = *job->status;
    if (status.state != STATE(QUEUED) || (action->booking && !is_ready(draft, job, action)))
        return false;
    if (action->kind == WAKA__ACTION__KIND__KIND_BOOK)
        status.booking = action->booking;
    status.bypasses += action->bypasses;
    put_status(draft, job, &status);
    return true;
}

static bool act(struct draft *draft, const Waka__Action *action, struct policy *policy)
{
    const struct job *job = model_job(draft->model, action->job);
    if (!job || job->status->attempt != action->attempt)
        return false;
    for (size_t i = 0; i < action->n_victims; i++)
        if (!preempt_job(draft, action->victims[i], job->id))
            return false;
    switch (action->kind) {
    case WAKA__ACTION__KIND__KIND_START:
        return start(draft, job, action, policy);
    case WAKA__ACTION__KIND__KIND_RESUME:
        return resume(draft, job);
    default:
        return annotate(draft, job, action);
    }
}

static void switch_nodes(struct draft *draft, char *const *names, size_t count,
                         void (*change)(struct draft *, const struct node *))
{
    for (size_t i = 0; i < count && !draft_is_full(draft); i++) {
        const struct node *node = model_node(draft->model, names[i]);
        if (node && node_in_service(node))
            change(draft, node);
    }
}

bool plan_commit(struct draft *draft, const Waka__Plan *plan)
{
    if (plan->fingerprint != fingerprint_of_rules(draft->model))
        return false;
    g_autoptr(Policy) policy = policy_new(draft->model);
    policy_begin(policy, draft->moment.now_s);
    size_t written = 0;
    for (size_t i = 0; i < plan->n_actions && !draft_is_full(draft); i++) {
        struct draft_mark mark = draft_mark(draft);
        /* The plan may have been made just before a pause. */
        bool too_late = *draft->model->cluster->paused_by &&
                        (plan->actions[i]->kind == WAKA__ACTION__KIND__KIND_START ||
                         plan->actions[i]->n_victims);
        if (too_late || !act(draft, plan->actions[i], policy))
            draft_rewind(draft, mark);
        else
            written++;
    }
    switch_nodes(draft, plan->power_up, plan->n_power_up, node_power_up);
    if (written == plan->n_actions) /* Or a job may be about to need them. */
        switch_nodes(draft, plan->power_down, plan->n_power_down, node_power_down);
    return written == plan->n_actions;
}
