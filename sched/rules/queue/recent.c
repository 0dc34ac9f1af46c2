#include "sched/rules/queue/recent.h"

#include "proto/base/idioms.h"
#include "sched/model/job.h"
#include "sched/pass/explain.h"

enum {
    JOBS_PER_SECOND_KEPT = 5000,
    PAGE_VISITS_MAX = 20000,
    NAMED_MAX = 5000,
};

struct kept_verdicts {
    struct arena *arena;
    int64_t made_s, until_s;
    GHashTable *of_job; /* Of Waka__Waiting, by id. */
};

static void free_verdicts(void *data)
{
    struct kept_verdicts *verdicts = data;
    arena_free(verdicts->arena);
    g_free(verdicts);
}

static Waka__Waiting *present_verdict(struct call *call, uint64_t id, struct arena *arena)
{
    const struct pass *pass = planner_look(call->planner, call->moment, NULL);
    return explain_waiting(pass, job_table_find(pass->job_table, id), arena);
}

/* NULL if the queue is so short that a pass for each question is cheap. */
static const struct kept_verdicts *kept_verdicts(struct call *call)
{
    int64_t now_s = call->moment.now_s;
    int64_t kept_s = g_tree_nnodes(call->model->queued) / JOBS_PER_SECOND_KEPT;
    struct kept_verdicts *verdicts = g_datalist_get_data(planner_cache(call->planner), "verdicts");
    if (kept_s && verdicts && now_s >= verdicts->made_s && now_s <= verdicts->until_s)
        return verdicts;
    g_datalist_remove_data(planner_cache(call->planner), "verdicts");
    if (!kept_s)
        return NULL;

    verdicts = new_struct(struct kept_verdicts, arena_new(), now_s, now_s + kept_s);
    verdicts->of_job = arena_table(verdicts->arena, g_int64_hash, g_int64_equal);
    for_each_job (job, call->model->queued) {
        Waka__Waiting *waiting = present_verdict(call, job->id, verdicts->arena);
        g_hash_table_insert(verdicts->of_job, &waiting->job, waiting);
    }
    g_datalist_set_data_full(planner_cache(call->planner), "verdicts", verdicts, free_verdicts);
    return verdicts;
}

struct recent_listing {
    struct call *call;
    const Waka__ListRecentWaiting *asked;
    const struct kept_verdicts *kept;
    Waka__WaitingPage *page;
    unsigned visits;
};

static bool say_the_same(const Waka__Waiting *left, const Waka__Waiting *right)
{
    return left->priority == right->priority && left->reason == right->reason &&
           left->expected_start_s == right->expected_start_s &&
           (left->rank == 1) == (right->rank == 1) &&
           g_str_equal(left->limit_name, right->limit_name) &&
           g_str_equal(left->limit_subject, right->limit_subject);
}

/* `found` is NULL for a job that was not queued at the pass. */
static void add_verdict(struct recent_listing *listing, uint64_t id, const Waka__Waiting *found)
{
    static const Waka__Waiting unknown = WAKA__WAITING__INIT;
    Waka__WaitingPage *page = listing->page;
    bool is_named = listing->asked->n_ids;
    if (is_named ? !found
                 : page->n_jobs && say_the_same(found ?: &unknown, page->jobs[page->n_jobs - 1]))
        return;
    Waka__Waiting *waiting = arena_array(listing->call->arena, Waka__Waiting, 1);
    *waiting = *(found ?: &unknown);
    waiting->job = id;
    if (!is_named)
        waiting->text = "";
    arena_append(listing->call->arena, page, jobs, waiting);
}

/* Adds the queued jobs after the first id and up to the second, until the page is full. */
static void add_span(struct recent_listing *listing, uint64_t after_id, uint64_t last_id)
{
    struct call *call = listing->call;
    for_each_job_from (job, jobs_after(call->model->queued, after_id)) {
        if (job->id > last_id)
            return;
        if (listing->visits++ >= PAGE_VISITS_MAX) {
            listing->page->next_after_id = listing->asked->n_ids ? 0 : job->id - 1;
            return;
        }
        if (*listing->asked->user && !g_str_equal(listing->asked->user, job->spec->user))
            continue;
        add_verdict(listing, job->id,
                    listing->kept ? g_hash_table_lookup(listing->kept->of_job, &job->id)
                                  : present_verdict(call, job->id, call->arena));
    }
}

bool queue_list_recent(struct call *call, GError **error)
{
    const Waka__ListRecentWaiting *asked = call->request->queue->recent;
    if (asked->n_ids > NAMED_MAX)
        return fail(error, INVALID, "that listing may name at most %d jobs", NAMED_MAX);
    struct recent_listing listing = {call, asked, kept_verdicts(call),
                                     call_answer(call, queue, recent)};
    if (!asked->n_ids)
        add_span(&listing, asked->after_id, UINT64_MAX);
    for (size_t i = 0; i < asked->n_ids; i++) {
        uint64_t id = asked->ids[i];
        add_span(&listing, id - 1, id);
        if (id <= JOB_NUMBER_MAX)
            add_span(&listing, job_member_id(id, 0) - 1, job_member_id(id, JOB_INDEX_MAX));
    }
    return true;
}
