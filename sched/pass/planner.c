#include "sched/pass/planner.h"

#include "proto/base/idioms.h"
#include "sched/model/licences.h"
#include "sched/pass/fingerprint.h"
#include "sched/pass/plan.h"
#include "sched/pass/power_plan.h"

enum {
    SPARE_CHANGES_MAX = 100000
};

struct planner {
    struct model *model;
    struct job_table *job_table; /* NULL when it must be made anew. */
    struct pass *pass;           /* The last, until something changes. */
    GArray *changed_jobs;        /* Ids that the job table has yet to follow. */
    GHashTable *idle_since;      /* For power_plan.h. */
    GData *cache;
};

struct planner *planner_new(struct model *model)
{
    return new_struct(struct planner, model, .idle_since = g_hash_table_new(NULL, NULL),
                      .changed_jobs = g_array_new(FALSE, FALSE, sizeof(uint64_t)));
}

static void drop_job_table(struct planner *planner)
{
    g_clear_pointer(&planner->pass, pass_free);
    g_clear_pointer(&planner->job_table, job_table_free);
    g_datalist_clear(&planner->cache);
    g_array_set_size(planner->changed_jobs, 0);
}

void planner_free(struct planner *planner)
{
    drop_job_table(planner);
    g_array_unref(planner->changed_jobs);
    g_hash_table_unref(planner->idle_since);
    model_free(planner->model);
    g_free(planner);
}

const struct model *planner_model(const struct planner *planner)
{
    return planner->model;
}

GData **planner_cache(struct planner *planner)
{
    return &planner->cache;
}

/* A node that only leaves or enters service costs the job table nothing. */
static void update_node(struct planner *planner, struct key key, const void *record)
{
    const struct node *node = model_node(planner->model, key.name);
    scoped_message const Waka__NodeProfile *before = node ? message_ref(node->profile) : NULL;
    model_apply(planner->model, key, record);
    if (before && record && message_equal(before, node->profile))
        map_follow_service(planner->job_table->map, map_node(planner->job_table->map, key.name));
    else
        drop_job_table(planner);
}

static bool changes_the_rules(const struct model *model, struct key key, const void *record)
{
    const Waka__Cluster *cluster = record;
    if (key.table == TABLE(CLUSTER))
        return !cluster || cluster->config_version != model->cluster->config_version ||
               cluster->format != model->cluster->format;
    if (key.table == TABLE(ALLOCATION))
        return !record || !model_record(model, key);
    return key.table == TABLE(CONFIG) || key.table == TABLE(RESERVATION);
}

/* A poller mostly says the same again, and then the last pass still holds. */
static bool update_outside_use(struct planner *planner, struct key key, const void *record)
{
    bool is_same = licences_same_outside(model_record(planner->model, key), record);
    model_apply(planner->model, key, record);
    if (is_same)
        return false;
    g_clear_pointer(&planner->pass, pass_free);
    if (planner->job_table)
        map_follow_outside_use(planner->job_table->map);
    return true;
}

bool planner_update(struct planner *planner, struct key key, const void *record)
{
    if (key.table == TABLE(OUTSIDE_USE))
        return update_outside_use(planner, key, record);
    g_clear_pointer(&planner->pass, pass_free);
    if (changes_the_rules(planner->model, key, record))
        drop_job_table(planner);
    if (planner->job_table && key.table == TABLE(NODE)) {
        update_node(planner, key, record);
        return true;
    }
    model_apply(planner->model, key, record);
    if (planner->job_table && key.table == TABLE(USAGE))
        policy_follow_usage(planner->job_table->policy, key.name);
    if (planner->job_table && (key.table == TABLE(JOB_SPEC) || key.table == TABLE(JOB_STATUS)))
        g_array_append_val(planner->changed_jobs, key.number);
    /* A planner that answers questions may go unasked while jobs come and go. */
    if (planner->changed_jobs->len > 4U * g_tree_nnodes(planner->model->jobs) + SPARE_CHANGES_MAX)
        drop_job_table(planner);
    return true;
}

static void catch_up(struct planner *planner, struct moment moment)
{
    struct job_table *job_table = planner->job_table;
    /* What was worked out about windows holds for one zone, and only from then on. */
    if (job_table && moment.now_s >= job_table->map->moment.now_s &&
        g_str_equal(g_time_zone_get_identifier(moment.zone), job_table->zone_name) &&
        moment.now_s < job_table->reservations->settle_s) {
        job_table->map->moment = moment;
        for (unsigned i = 0; i < planner->changed_jobs->len; i++)
            job_table_follow(job_table, g_array_index(planner->changed_jobs, uint64_t, i));
        g_array_set_size(planner->changed_jobs, 0);
        if (!job_table_is_outgrown(job_table))
            return;
    }
    drop_job_table(planner);
    planner->job_table = job_table_new(planner->model, moment);
    planner->job_table->fingerprint = fingerprint_of_rules(planner->model);
    for_each_job (job, planner->model->queued)
        job_table_follow(planner->job_table, job->id);
}

struct pass *planner_look(struct planner *planner, struct moment moment,
                          const struct turn_observer *observer)
{
    if (planner->pass && planner->pass->now_s == moment.now_s && !observer) {
        planner->pass->map->moment = moment;
        return planner->pass;
    }
    g_clear_pointer(&planner->pass, pass_free);
    catch_up(planner, moment);
    planner->pass =
        pass_run(planner->job_table, moment, observer ? *observer : (struct turn_observer){0});
    return planner->pass;
}

const Waka__Plan *planner_pass(struct planner *planner, struct moment moment, int64_t *next_pass_s)
{
    struct pass *pass = planner_look(planner, moment, NULL);
    const Waka__Plan *plan = power_plan_add(plan_of_pass(pass), pass, planner->idle_since);
    *next_pass_s = pass->deadline_s;
    return plan;
}
