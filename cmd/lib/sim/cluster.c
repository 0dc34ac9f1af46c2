#include "cmd/lib/sim/cluster.h"

#include <glib/gstdio.h>

#include "cmd/lib/sim/history.h"
#include "cmd/lib/sim/invariants.h"
#include "proto/base/envelope.h"
#include "proto/base/idioms.h"
#include "sched/pass/planner.h"
#include "sched/rules/cluster/recovery.h"
#include "sched/rules/dispatch.h"
#include "sched/rules/timers.h"
#include "store/store.h"

#define CLUSTER_NAME "sim"

/* Listing the queue after every pass costs far more than the pass. */
enum {
    AUDITED_QUEUE_MAX = 500
};

static void observe(void *data, struct key key, const void *record)
{
    struct sim_cluster *cluster = data;
    invariants_see(cluster->invariants, cluster->state->model, key, record);
    planner_update(cluster->planner, key, record);
    /* What the agents tell a restored cluster has been seen already, as it happened. */
    if (cluster->is_restoring)
        return;
    cluster->watcher.see(cluster->watcher.data, cluster->state->model, key, record);
    sim_history_observe(cluster->history, cluster->state->model, key, record);
}

static void hear(void *data, uint64_t index, const Waka__Entry *entry)
{
    const struct sim_cluster *cluster = data;
    sim_history_finish(cluster->history, cluster->state->model,
                       state_moment(cluster->state, entry->time_s), index, entry);
    for (size_t i = 0; i < entry->n_events; i++)
        cluster->watcher.hear(cluster->watcher.data, entry->events[i]);
}

static struct moment present(struct sim_cluster *cluster)
{
    return state_moment(cluster->state, cluster->now_s);
}

static void step_down(struct sim_cluster *cluster)
{
    g_clear_pointer(&cluster->planner, planner_free);
    g_clear_pointer(&cluster->state, state_free);
}

/* Closes the store if it fails. */
static bool take_over(struct sim_cluster *cluster, struct store *store, GError **error)
{
    cluster->state = state_open(store, error);
    if (!cluster->state) {
        store_close(store);
        return false;
    }
    cluster->state->on_record = observe;
    cluster->state->on_entry = hear;
    cluster->state->observer = cluster;
    cluster->planner = planner_new(model_copy(cluster->state->model));
    cluster->epoch++;
    return true;
}

static void remove_files(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_unlink(path);
    }
}

static void wipe(struct sim_cluster *cluster)
{
    struct store *store = cluster->state ? cluster->state->store : NULL;
    step_down(cluster);
    g_clear_pointer(&store, store_close);
    remove_files(cluster->directory);
}

static bool found(struct sim_cluster *cluster, GTimeZone *zone, GError **error)
{
    cluster->history_directory =
        arena_keep(cluster->arena, g_dir_make_tmp("waka-sim-XXXXXX", error), g_free);
    if (!cluster->history_directory ||
        !(cluster->history = sim_history_new(cluster->history_directory, error)))
        return false;
    struct store *store = store_open(cluster->directory, CLUSTER_NAME, STORE_SCRATCH, error);
    if (!store || !take_over(cluster, store, error))
        return false;
    Waka__Cluster first = WAKA__CLUSTER__INIT;
    first.name = CLUSTER_NAME;
    first.founder = "root";
    first.time_zone = (char *)g_time_zone_get_identifier(zone);
    struct draft *draft = sim_cluster_draft(cluster);
    state_found(draft, &first);
    return sim_cluster_commit(cluster, draft, error);
}

struct sim_cluster *sim_cluster_new(struct moment start, struct cluster_watcher watcher,
                                    GError **error)
{
    char *directory = g_dir_make_tmp("waka-sim-XXXXXX", error);
    if (!directory)
        return NULL;
    struct arena *arena = arena_new();
    g_autoptr(SimCluster) cluster =
        arena_struct(arena, struct sim_cluster, start.now_s, .arena = arena, .watcher = watcher,
                     .invariants = invariants_new(arena),
                     .directory = arena_keep(arena, directory, g_free), .next_pass_s = NEVER_S);
    return found(cluster, start.zone, error) ? g_steal_pointer(&cluster) : NULL;
}

void sim_cluster_free(struct sim_cluster *cluster)
{
    wipe(cluster);
    g_bytes_unref(cluster->backup);
    g_rmdir(cluster->directory);
    g_clear_pointer(&cluster->history, sim_history_free);
    if (cluster->history_directory) {
        remove_files(cluster->history_directory);
        g_rmdir(cluster->history_directory);
    }
    arena_free(cluster->arena);
}

struct draft *sim_cluster_draft(struct sim_cluster *cluster)
{
    return state_draft(cluster->state, cluster->now_s);
}

static bool commit(struct sim_cluster *cluster, struct draft *draft, bool planned, GError **error)
{
    g_autoptr(GBytes) entry = state_seal(cluster->state, draft, cluster->epoch);
    bool took_effect;
    if (!state_apply(cluster->state, ++cluster->index, g_bytes_get_data(entry, NULL),
                     g_bytes_get_size(entry), &took_effect, error))
        return false;
    if (!took_effect)
        return fail(error, FAILED, "the store refused an entry");
    return invariants_check(cluster->invariants, cluster->state->model, present(cluster), planned,
                            error);
}

bool sim_cluster_commit(struct sim_cluster *cluster, struct draft *draft, GError **error)
{
    return commit(cluster, draft, false, error);
}

const Waka__Reply *sim_cluster_call(struct sim_cluster *cluster, const Waka__Caller *caller,
                                    const Waka__Request *request, GError **error)
{
    const struct rule *rule = rule_of(request);
    if (rule && rule->kind == RULE_QUESTION)
        return rules_answer(cluster->planner, present(cluster), caller, request);

    Waka__RequestId id = WAKA__REQUEST_ID__INIT;
    id.client = CLUSTER_NAME;
    id.sequence = ++cluster->requests;
    id.created_s = cluster->now_s;
    Waka__Request named = *request;
    named.id = &id;
    /* Through the wire format, which refuses what a live server would never see. */
    scoped_message const Waka__Request *sent = message_copy(&named);
    if (!sent)
        return fail_null(error, INVALID, "the request holds text that is not UTF-8");

    if (!rule && sent->noun_case == NOUN(HISTORY))
        return sim_history_answer(cluster->history, cluster->state, present(cluster), caller,
                                  sent->history);
    struct draft *draft = sim_cluster_draft(cluster);
    scoped_message const Waka__Reply *reply = state_evaluate(draft, caller, sent);
    return sim_cluster_commit(cluster, draft, error) ? g_steal_pointer(&reply) : NULL;
}

bool sim_cluster_tidy(struct sim_cluster *cluster, GError **error)
{
    for (bool more = true;
         more && timers_due_s(cluster->state->model, present(cluster)) <= cluster->now_s;) {
        struct draft *draft = sim_cluster_draft(cluster);
        timers_run(draft);
        more = draft_is_full(draft);
        if (!sim_cluster_commit(cluster, draft, error))
            return false;
    }
    return true;
}

static bool audit_queue(struct sim_cluster *cluster, bool has_plan, GError **error)
{
    const struct model *model = cluster->state->model;
    if (g_tree_nnodes(model->queued) > AUDITED_QUEUE_MAX)
        return true;
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.user = "root";
    Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
    declare_request(request, queue, list, &list);
    scoped_message const Waka__Reply *reply =
        rules_answer(cluster->planner, present(cluster), &caller, &request);
    if (reply->status != WAKA__STATUS__STATUS_OK)
        return fail(error, FAILED, "the queue cannot be listed: %s", reply->message);
    return invariants_see_queue(cluster->invariants, model, present(cluster), reply->queue->list,
                                has_plan, error);
}

bool sim_cluster_pass(struct sim_cluster *cluster, bool *acted, GError **error)
{
    scoped_message const Waka__Plan *plan =
        planner_pass(cluster->planner, present(cluster), &cluster->next_pass_s);
    *acted = plan;
    if (!audit_queue(cluster, *acted, error))
        return false;
    if (!plan)
        return true;
    struct draft *draft = sim_cluster_draft(cluster);
    plan_commit(draft, plan);
    if (draft_is_full(draft))
        invariants_see_plan_cut(cluster->invariants);
    return commit(cluster, draft, true, error);
}

int64_t sim_cluster_due_s(struct sim_cluster *cluster)
{
    int64_t timers_s = timers_due_s(cluster->state->model, present(cluster));
    return MIN(timers_s, cluster->next_pass_s);
}

bool sim_cluster_fail_over(struct sim_cluster *cluster, GError **error)
{
    struct store *store = cluster->state->store;
    step_down(cluster);
    return take_over(cluster, store, error);
}

static GBytes *take_image(struct sim_cluster *cluster, GError **error)
{
    struct store_snapshot *snapshot = store_snapshot_begin(cluster->state->store, error);
    return snapshot ? store_snapshot_finish(snapshot) : NULL;
}

static bool rebuild(struct sim_cluster *cluster, GBytes *image, GError **error)
{
    wipe(cluster);
    g_autoptr(Store) store = store_open(cluster->directory, CLUSTER_NAME, STORE_SCRATCH, error);
    return store &&
           store_restore(store, g_bytes_get_data(image, NULL), g_bytes_get_size(image), error) !=
               STORE_FAILED &&
           take_over(cluster, g_steal_pointer(&store), error);
}

bool sim_cluster_restart(struct sim_cluster *cluster, GError **error)
{
    g_autoptr(GBytes) image = take_image(cluster, error);
    return image && rebuild(cluster, image, error);
}

bool sim_cluster_back_up(struct sim_cluster *cluster, GError **error)
{
    g_bytes_unref(cluster->backup);
    cluster->finished_runs = arena_list(cluster->arena);
    invariants_see_backup(cluster->invariants);
    return (cluster->backup = take_image(cluster, error));
}

bool sim_cluster_restore(struct sim_cluster *cluster, GError **error)
{
    if (!cluster->backup)
        return fail(error, WRONG_STATE, "there is no backup to restore");
    /* The ids that are skipped are those given out since. */
    uint64_t last_job_id = cluster->state->model->cluster->last_job_id;
    if (!rebuild(cluster, cluster->backup, error))
        return false;
    invariants_see_restore(cluster->invariants);
    struct draft *draft = sim_cluster_draft(cluster);
    recovery_begin(draft, "a backup", store_position(cluster->state->store).applied_index,
                   last_job_id - draft->model->cluster->last_job_id, "root");
    return sim_cluster_commit(cluster, draft, error);
}
