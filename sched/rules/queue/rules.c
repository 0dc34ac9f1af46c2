/* The questions that the pass answers, and `runjob`. */
#include "proto/base/loops.h"
#include "sched/lifecycle/array_members.h"
#include "sched/pass/explain.h"
#include "sched/pass/fingerprint.h"
#include "sched/pass/free_windows.h"
#include "sched/pass/plan.h"
#include "sched/policy/admit.h"
#include "sched/policy/limit_text.h"
#include "sched/rules/queue/forecast.h"
#include "sched/rules/queue/recent.h"
#include "sched/text/hostlist.h"

enum {
    PAGE_JOBS_MAX = 5000
};

static void count_use(const struct resource_map *map, Waka__WaitingPage *page)
{
    for_each_member (index, map->up) {
        const struct node *node = map->hosts[index].node;
        uint64_t used = 0;
        for_each_item (const struct node_job, tenant, node->tenants)
            if (tenant->job->status->state == STATE(RUNNING))
                used += tenant->resources->procs;
        page->nodes++;
        page->nodes_used += used > 0;
        page->procs += node->profile->capacity->procs;
        page->procs_used += used;
    }
}

static bool list_waiting(struct call *call, GError **error)
{
    const struct pass *pass = planner_look(call->planner, call->moment, NULL);
    Waka__WaitingPage *page = call_answer(call, queue, list);
    for_each_job_from (job, jobs_after(call->model->queued, call->request->queue->list->after_id)) {
        if (page->n_jobs == PAGE_JOBS_MAX) {
            page->next_after_id = page->jobs[page->n_jobs - 1]->job;
            break;
        }
        arena_append(call->arena, page, jobs,
                     explain_waiting(pass, job_table_find(pass->job_table, job->id), call->arena));
    }
    count_use(pass->map, page);
    return true;
}

static const struct job *find_queued(const struct call *call, uint64_t id, GError **error)
{
    const struct job *job = model_job(call->model, id);
    Waka__JobStatus scratch;
    if (!jobs_status_of(call->model, id, &scratch))
        (void)fail(error, NOT_FOUND, "there is no job %s", job_label(id).text);
    else if (!job || job->status->state != STATE(QUEUED))
        (void)fail(error, WRONG_STATE, "job %s is not queued", job_label(id).text);
    else
        return job;
    return NULL;
}

static bool explain(struct call *call, GError **error)
{
    uint64_t id = call->request->queue->explain->id;
    if (!find_queued(call, id, error))
        return false;
    Waka__Explanation *explanation = explain_job(call->planner, call->moment, id, call->arena);
    if (!explanation->never_starts) {
        int64_t start_s = forecast_expected_start_s(call->planner, call->moment, id);
        explanation->never_starts = start_s >= NEVER_S;
        if (start_s)
            explanation->waiting->expected_start_s = start_s < NEVER_S ? start_s : 0;
    }
    oneof_set(call->reply->queue, explain, explanation);
    return true;
}

static bool show_openings(struct call *call, GError **error)
{
    const Waka__AskOpenings *asked = call->request->queue->openings;
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = *asked->user ? asked->user : call->caller->user;
    spec.group = *asked->group || *asked->user ? asked->group : call->caller->group;
    spec.account = asked->account;
    spec.queue = asked->queue;
    spec.qos = asked->qos;
    spec.partition = asked->partition;
    if (!policy_admit_smallest(call, &spec, error))
        return false;
    Waka__Chunk chunk = *spec.chunks[0];
    chunk.count = 1;
    chunk.features = NULL;
    chunk.n_features = 0;
    for (size_t i = 0; i < spec.chunks[0]->n_features; i++)
        arena_append(call->arena, &chunk, features, spec.chunks[0]->features[i]);
    for (size_t i = 0; i < asked->n_features; i++)
        arena_append(call->arena, &chunk, features, asked->features[i]);
    spec.chunks = (Waka__Chunk *[]){&chunk};

    scoped_message const Waka__JobSpec *shared = message_copy(&spec);
    struct pass *pass = planner_look(call->planner, call->moment, NULL);
    oneof_set(call->reply->queue, openings, free_windows_for(pass, shared, call->arena));
    return true;
}

static bool show_agenda(struct call *call, GError **error)
{
    const char *name = call->request->queue->agenda->name;
    const struct pass *pass = planner_look(call->planner, call->moment, NULL);
    const struct sched_node *host = map_node(pass->map, name);
    if (!host)
        return fail(error, NOT_FOUND, "there is no node %s", name);
    oneof_set(call->reply->queue, agenda, free_windows_agenda(pass, host, call->arena));
    return true;
}

static struct nodeset *nodes_chosen(const struct resource_map *map, const Waka__RunJob *run,
                                    GError **error)
{
    g_autoptr(Hostlist) hosts = hostlist_parse(*run->hosts ? run->hosts : "ALL", error);
    if (!hosts)
        return NULL;
    struct nodeset *nodes = nodeset_new(map->node_count);
    for (unsigned i = 0; i < map->node_count; i++) {
        const struct node *node = map->hosts[i].node;
        nodeset_put(
            nodes, i,
            hostlist_matches(hosts, node->name) &&
                (!*run->partition || g_str_equal(run->partition, node->profile->partition)));
    }
    return nodes;
}

/* It passes over the queue, bookings and soft limits, but breaks no invariant. */
static bool run_now(struct call *call, GError **error)
{
    uint64_t id = call->request->queue->run->id;
    const struct job *job = find_queued(call, id, error);
    if (!job)
        return false;
    if (job->status->holds)
        return fail(error, WRONG_STATE, "job %s is held; release it first", job_label(id).text);

    g_autoptr(JobTable) table = job_table_new(call->model, call->moment);
    job_table_follow(table, id);
    policy_begin(table->policy, call->moment.now_s);
    struct sched_job *waiting = job_table_find(table, id);
    struct limit_obstacle why;
    if (!limits_allow(&waiting->demand, call->moment.now_s, LIMIT_HARD, &why)) {
        g_autofree char *text = limit_text_of_obstacle(&why);
        return fail(error, REFUSED, "%s; no start may pass a hard limit, so raise it or use setqos",
                    text);
    }
    g_autofree struct nodeset *nodes = nodes_chosen(table->map, call->request->queue->run, error);
    if (!nodes)
        return false;
    struct fit_query query = fit_query_at(table->map, waiting, call->moment.now_s);
    g_auto(Placement) placement = placement_empty(query.map);
    if (select_nodes(&query, nodes, &placement)) {
        Waka__Plan plan = WAKA__PLAN__INIT;
        plan.fingerprint = fingerprint_of_rules(call->model);
        const struct allocation *allocation = allocation_add_tentative(
            query.map, waiting, ALLOCATION_RUNNING, query.span, &placement);
        arena_append(call->arena, &plan, actions,
                     plan_start_action(query.map, allocation, call->arena));
        plan_commit(call->draft, &plan);
    }
    if (job->status->state == STATE(QUEUED))
        return fail(error, REFUSED, "what job %s needs is not free; `waka why` says more",
                    job_label(id).text);
    return true;
}

#define VERB(name) WAKA__QUEUE_REQUEST__VERB_##name

const struct rule queue_rules[] = {
    {VERB(LIST), "listing the queue", RULE_QUESTION, LEVEL_USER, list_waiting},
    {VERB(RECENT), "listing the queue", RULE_QUESTION, LEVEL_USER, queue_list_recent},
    {VERB(EXPLAIN), "asking why a job waits", RULE_QUESTION, LEVEL_USER, explain},
    {VERB(OPENINGS), "asking what is free", RULE_QUESTION, LEVEL_USER, show_openings},
    {VERB(AGENDA), "asking what is planned on a node", RULE_QUESTION, LEVEL_USER, show_agenda},
    {VERB(RUN), "starting a job ahead of the queue", RULE_WRITE, LEVEL_ADMIN2, run_now},
    {0},
};
