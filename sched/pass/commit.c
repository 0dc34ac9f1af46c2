/* Checking a plan against a model that may have moved on, and writing what still holds.
 *
 * Room and limits are counted again from the model. Admission to reservations is not: it stands as
 * long as the job, its nodes, the reservations and the configuration are as the pass saw them, and
 * the start is not so late that it meets another window. */
#include <inttypes.h>

#include "proto/base/short_names.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/lifecycle/transition.h"
#include "sched/model/held_resources.h"
#include "sched/pass/pass.h"
#include "sched/pass/planner.h"

static uint32_t hash_message(const void *message)
{
    g_autoptr(GBytes) bytes = message_pack(message);
    return g_bytes_hash(bytes);
}

uint64_t rules_fingerprint(const struct model *model)
{
    uint64_t hash = model->cluster->config_version;
    for_each_reservation (reservation, model)
        hash = hash * UINT64_C(0x9e3779b97f4a7c15) + hash_message(reservation);
    return hash;
}

uint32_t action_fingerprint(const struct model *model, const Waka__JobSpec *spec,
                            Waka__Share *const *shares, size_t share_count)
{
    uint32_t hash = hash_message(spec);
    for (size_t i = 0; i < share_count; i++) {
        const struct node *node = model_node(model, shares[i]->node);
        for (size_t j = 0; node && j < node->profile->n_features; j++)
            hash = hash * 33 + g_str_hash(node->profile->features[j]);
    }
    return hash;
}

/* Room */

static int64_t count_gres(const Waka__Resources *resources, const char *name)
{
    int64_t count = 0;
    for (size_t i = 0; i < resources->n_gres; i++)
        if (g_str_equal(resources->gres[i]->name, name))
            count += resources->gres[i]->count;
    return count;
}

static bool gres_fit(const struct model *model, const struct node *node, const Waka__Gres *gres)
{
    const GArray *tenants = node ? node->tenants : model_token_users(model);
    int64_t left = node ? count_gres(node->profile->capacity, gres->name)
                        : config_token_count(model->config, gres->name);
    for (unsigned i = 0; tenants && i < tenants->len; i++)
        left -= count_gres(g_array_index(tenants, struct node_job, i).resources, gres->name);
    return gres->count <= left;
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
    if (node ? node->record->lost || node->record->offline ||
                   !node_has_room(node, wanted->procs, wanted->memory_mb)
             : !g_str_equal(share->node, GLOBAL_NODE))
        return false;
    for (size_t i = 0; i < wanted->n_gres; i++)
        if (!gres_fit(model, node, wanted->gres[i]))
            return false;
    return true;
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
    stop.cause = WAKA__STOP__CAUSE__CAUSE_PREEMPTED;
    stop.requeue = config->preempt_policy == PREEMPT_REQUEUE;
    stop.grace_s = config->preempt_grace_s;
    stop.ordered_s = draft->moment.now_s;
    status.stop = &stop;
    put_status(draft, job, &status);
    draft_job_event(draft, EVENT_JOB_PREEMPTED, job->id, "%s", note);
    return true;
}

static bool limits_admit(struct policy *policy, const struct job *job, const Waka__Action *action,
                         int64_t now_s)
{
    struct job_demand claim = policy_claim(policy, job->spec);
    if (!claim.standing->limited)
        return true;
    if (!limits_allow(&claim, now_s, LIMIT_HARD, NULL) ||
        !limits_allow_shares(&claim, now_s, action->shares, action->n_shares, NULL))
        return false;
    limits_charge(&claim, CHARGE_RUN, now_s, action->shares, action->n_shares);
    return true;
}

static bool is_ready(const struct draft *draft, const struct job *job, const Waka__Action *action)
{
    return job->status->state == STATE(QUEUED) && !job->status->holds &&
           action->fingerprint ==
               action_fingerprint(draft->model, job->spec, action->shares, action->n_shares);
}

static bool start(struct draft *draft, const struct job *job, const Waka__Action *action,
                  struct policy *policy)
{
    int64_t now_s = draft->moment.now_s;
    if (!is_ready(draft, job, action) || now_s > action->latest_s)
        return false;
    for (size_t i = 0; i < action->n_shares; i++)
        if (!share_fits(draft->model, action->shares[i]))
            return false;
    if (!limits_admit(policy, job, action, now_s))
        return false;

    Waka__JobStatus status = *job->status;
    status.shares = action->shares;
    status.n_shares = action->n_shares;
    job_transition(draft, job, status, STATE(RUNNING), EVENT_JOB_STARTED, "attempt %u on %s",
                   status.attempt + 1, action->shares[0]->node);
    return true;
}

static bool resume(struct draft *draft, const struct job *job)
{
    Waka__JobStatus status = *job->status;
    if (status.state != STATE(SUSPENDED) || status.stop || status.holds)
        return false;
    for (size_t i = 0; i < status.n_shares; i++) {
        const struct node *node = model_node(draft->model, status.shares[i]->node);
        if (node && !node_has_room(node, status.shares[i]->resources->procs, 0))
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

bool plan_commit(struct draft *draft, const Waka__Plan *plan)
{
    if (plan->fingerprint != rules_fingerprint(draft->model))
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
    return written == plan->n_actions;
}
