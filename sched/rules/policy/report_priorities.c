/* The queued jobs' priorities, and what each is made of. */

#include "proto/base/compare.h"
#include "sched/policy/policy.h"
#include "sched/policy/priority.h"
#include "sched/rules/policy/reports.h"

#define JOBS_SHOWN_MAX 5000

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

bool report_priorities(struct call *call, GError **error)
{
    const Waka__AskPriorities *asked = call->request->policy->priorities;
    g_autoptr(Policy) policy = policy_new(call->model);
    policy_begin(policy, call->moment.now_s);

    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(struct ranked));
    for_each_job (job, call->model->queued) {
        if (asked->id && job->id != asked->id)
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
    reply->left_out = queue->len - reply->n_jobs;
    return true;
}
