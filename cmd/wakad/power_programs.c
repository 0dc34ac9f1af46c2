#include "cmd/wakad/power_programs.h"

#include "cmd/lib/daemon/site_program.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/node_state.h"
#include "sched/text/hostlist.h"

enum {
    AT_ONCE_MAX = 8,
    /* So that even the longest names fit in one argument. */
    NODES_PER_RUN_MAX = 500,
};

struct power_programs {
    GHashTable *order_of_node; /* The last NodePower for which a program was started. */
    GHashTable *busy_nodes;    /* A set of the names in `runs`. */
    GQueue runs;
};

struct power_run {
    struct power_programs *programs;
    struct site_program *program;
    const char *key;
    GPtrArray *nodes;
};

static void free_run(struct power_run *run)
{
    g_ptr_array_unref(run->nodes);
    g_free(run);
}

/* A failure may concern only some of the nodes, so their agents tell what has happened. */
static void on_ended(void *data, const GError *error)
{
    struct power_run *run = data;
    if (error)
        g_warning("%s failed for %s%s: %s", run->key, (char *)run->nodes->pdata[0],
                  run->nodes->len > 1 ? " and others" : "", error->message);
    for (unsigned i = 0; i < run->nodes->len; i++)
        g_hash_table_remove(run->programs->busy_nodes, run->nodes->pdata[i]);
    g_queue_remove(&run->programs->runs, run);
    free_run(run);
}

static bool is_due(const struct power_programs *programs, const struct node *node)
{
    const Waka__NodePower *last = g_hash_table_lookup(programs->order_of_node, node->name);
    const Waka__NodePower *order = node->record->power;
    return !(last && last->state == order->state && last->since_s == order->since_s) &&
           !g_hash_table_contains(programs->busy_nodes, node->name);
}

static GPtrArray *take_due_nodes(struct power_programs *programs, const struct model *model,
                                 Waka__NodePower__State state)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < model->nodes->len && names->len < NODES_PER_RUN_MAX; i++) {
        const struct node *node = model_node_at(model, i);
        if (!node_has_power_state(node, state) || !is_due(programs, node))
            continue;
        char *name = g_strdup(node->name);
        g_ptr_array_add(names, name);
        g_hash_table_add(programs->busy_nodes, name);
        g_hash_table_insert(programs->order_of_node, g_strdup(name),
                            g_memdup2(node->record->power, sizeof(Waka__NodePower)));
    }
    return names;
}

static void start_runs(struct replica *replica, Waka__NodePower__State state, const char *key,
                       const char *path, int64_t limit_s)
{
    struct power_programs *programs = replica->power_programs;
    while (path && programs->runs.length < AT_ONCE_MAX) {
        g_autoptr(GPtrArray) nodes = take_due_nodes(programs, replica->state->model, state);
        if (!nodes->len)
            return;
        g_autofree char *list = hostlist_compress((const char **)nodes->pdata, nodes->len);
        struct power_run *run =
            new_struct(struct power_run, programs, .key = key, .nodes = g_ptr_array_ref(nodes));
        run->program = site_program_start(replica->loop, (const char *[]){path, list, NULL},
                                          (unsigned)MIN(limit_s, INT32_MAX), on_ended, run);
        g_queue_push_tail(&programs->runs, run);
    }
}

void power_programs_tick(struct replica *replica)
{
    const struct model *model = replica->state->model;
    if (!replica->leader || !model->switching_nodes)
        return;
    if (!replica->power_programs)
        replica->power_programs = new_struct(
            struct power_programs, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
            g_hash_table_new(g_str_hash, g_str_equal));
    const struct power_settings *settings = &model->config->power;
    start_runs(replica, POWER(POWERING_UP), "NODERESUMEPROGRAM", settings->up_program,
               settings->up_limit_s);
    if (!model->cluster->recovery) /* A backup does not tell which nodes are idle now. */
        start_runs(replica, POWER(POWERING_DOWN), "NODESUSPENDPROGRAM", settings->down_program,
                   settings->down_s);
}

void power_programs_stop(struct replica *replica)
{
    g_autofree struct power_programs *programs = g_steal_pointer(&replica->power_programs);
    if (!programs)
        return;
    g_hash_table_unref(programs->order_of_node);
    g_hash_table_unref(programs->busy_nodes);
    for (struct power_run *run; (run = g_queue_pop_head(&programs->runs));) {
        site_program_abandon(run->program);
        free_run(run);
    }
}
