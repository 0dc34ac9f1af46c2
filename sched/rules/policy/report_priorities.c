/* The queued jobs' priorities, and what each is made of. */

#include "proto/base/compare.h"
#include "sched/policy/internal.h"
#include "sched/policy/policy.h"
#include "sched/policy/priority.h"
#include "sched/rules/policy/reports.h"

#define JOBS_SHOWN_MAX 5000
#define NAMED_MAX 1000

static char *const component_names[COMPONENTS] = {"CRED", "FS", "RES", "SERVICE", "TARGET"};

static char *const factor_names[FACTORS] = {
    "USER",      "GROUP",    "ACCOUNT", "CLASS",       "QOS",           "FSUSER",         "FSGROUP",
    "FSACCOUNT", "FSCLASS",  "FSQOS",   "FSTREE",      "NODE",          "PROC",           "MEM",
    "PS",        "WALLTIME", "PE",      "GPU",         "GRES",          "UPROC",          "UJOB",
    "QUEUETIME", "XFACTOR",  "BYPASS",  "SPVIOLATION", "TARGETXFACTOR", "TARGETQUEUETIME"};

struct ranked {
    const struct job *job;
    struct job_demand demand;
    int64_t priority;
};

/* The sort is stable, and the jobs come in the order of their submission. */
static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *first = left, *second = right;
    return COMPARE(second->priority, first->priority);
}

static Waka__PriorityComponent *describe_component(struct call *call,
                                                   const struct priority_parts *parts,
                                                   enum priority_component which)
{
    Waka__PriorityComponent *component = arena_message(call->arena, waka__priority_component);
    component->name = component_names[which];
    component->weight = call->model->config->priority.components[which].weight;
    component->points = parts->components[which];
    for (enum priority_factor i = 0; i < FACTORS; i++) {
        if (priority_component_of(i) != which || !parts->counts[i])
            continue;
        Waka__PriorityFactor *factor = arena_add(call->arena, component, factors);
        factor->name = factor_names[i];
        factor->weight = parts->weights[i];
        factor->value = parts->values[i];
    }
    return component;
}

static Waka__JobPriority *describe(struct call *call, const struct ranked *ranked)
{
    const struct job *job = ranked->job;
    Waka__JobPriority *view = arena_message(call->arena, waka__job_priority);
    view->id = job->id;
    view->user = job->spec->user;
    view->queue = job->spec->queue;
    view->priority = ranked->priority;
    view->system_priority = job->status->system_priority;
    view->offset = job->status->priority_offset;

    struct priority_parts parts;
    priority_explain(&ranked->demand, job->status, &parts);
    for (enum priority_component which = 0; which < COMPONENTS; which++) {
        Waka__PriorityComponent *component = describe_component(call, &parts, which);
        if (component->n_factors)
            arena_append(call->arena, view, components, component);
    }
    return view;
}

static void describe_weights(struct call *call, const struct policy *policy,
                             Waka__Priorities *reply)
{
    struct priority_parts parts = {0};
    for (enum priority_factor i = 0; i < FACTORS; i++) {
        parts.weights[i] = call->model->config->priority.factors[i].weight;
        parts.counts[i] = policy->weighted_factors >> i & 1;
    }
    for (enum priority_component which = 0; which < COMPONENTS; which++)
        arena_append(call->arena, reply, weights, describe_component(call, &parts, which));
}

static bool is_among(char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(names[i], name))
            return true;
    return !count;
}

static bool is_asked_for(const Waka__AskPriorities *asked, const struct job *job)
{
    bool is_named = !asked->n_ids;
    for (size_t i = 0; i < asked->n_ids; i++)
        is_named |= asked->ids[i] == job->id || asked->ids[i] == job_number(job->id) ||
                    asked->ids[i] == job->spec->plain_id;
    return is_named && (!asked->id || job->id == asked->id) &&
           !(asked->without_held && job->status->holds) &&
           is_among(asked->users, asked->n_users, job->spec->user) &&
           is_among(asked->queues, asked->n_queues, job->spec->queue);
}

bool report_priorities(struct call *call, GError **error)
{
    const Waka__AskPriorities *asked = call->request->policy->priorities;
    if (asked->n_ids + asked->n_users + asked->n_queues > NAMED_MAX)
        return fail(error, INVALID, "at most %d jobs, users and classes can be named", NAMED_MAX);
    g_autoptr(Policy) policy = policy_new(call->model);
    policy_begin(policy, call->moment.now_s);

    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(struct ranked));
    for_each_job (job, call->model->queued) {
        if (!is_asked_for(asked, job))
            continue;
        struct ranked ranked = {job, policy_demand(policy, job->spec)};
        ranked.priority = priority_of(&ranked.demand, job->status);
        g_array_append_val(queue, ranked);
    }
    if (asked->id && queue->len == 0)
        return fail(error, NOT_FOUND, "job %s is not waiting in the queue",
                    job_label(asked->id).text);
    g_array_sort(queue, compare_ranked);

    Waka__Priorities *reply = call_answer(call, policy, priorities);
    unsigned limit = asked->limit ? MIN(asked->limit, JOBS_SHOWN_MAX) : JOBS_SHOWN_MAX;
    for (unsigned i = 0; i < MIN(queue->len, limit); i++)
        arena_append(call->arena, reply, jobs,
                     describe(call, &g_array_index(queue, struct ranked, i)));
    describe_weights(call, policy, reply);
    reply->left_out = queue->len - reply->n_jobs;
    return true;
}
