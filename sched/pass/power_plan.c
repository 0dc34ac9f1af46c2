#include "sched/pass/power_plan.h"

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/model/members.h"
#include "sched/model/node_state.h"

enum {
    /* A node with jobs, and its witness. */
    NODES_UP_MIN = 2,
    /* In one plan, each way. The next pass takes the rest. */
    SWITCHED_MAX = 1000,
};

struct power_plan {
    struct pass *pass;
    const struct power_settings *settings;
    struct arena *arena;
    Waka__Plan plan;
    GHashTable *needed; /* A set of names: replicas' hosts, and witnesses of silent nodes. */
    int spare_nodes;    /* How many more are up than must be. */
};

static void add_witnesses(GHashTable *names, const Waka__LeaseTerms *terms)
{
    for (size_t i = 0; terms && i < terms->n_witnesses; i++)
        g_hash_table_add(names, terms->witnesses[i]);
}

/* With these down, nobody would be left to power anything up. A node's name may lack the domain. */
static void add_replicas_hosts(struct power_plan *power, const struct model *model)
{
    const Waka__Member *member;
    for_each_member_row (member, model) {
        if (member->removed)
            continue;
        const char *host = member->address;
        g_hash_table_add(power->needed, arena_substring(power->arena, host, strcspn(host, ":")));
        g_hash_table_add(power->needed, arena_substring(power->arena, host, strcspn(host, ".:")));
    }
}

static void survey(struct power_plan *power)
{
    const struct resource_map *map = power->pass->map;
    add_replicas_hosts(power, map->model);
    if (g_tree_nnodes(map->model->active))
        power->spare_nodes = -NODES_UP_MIN;
    for (unsigned i = 0; i < map->node_count; i++) {
        const struct node *node = map->hosts[i].node;
        const Waka__Node *record = node->record;
        power->spare_nodes +=
            !record->lost && (!record->power || node_has_power_state(node, POWER(POWERING_UP)));
        if (node->tenants->len && (record->silent || record->lost)) {
            add_witnesses(power->needed, record->terms);
            add_witnesses(power->needed, record->next_terms);
        }
    }
}

/* From when a job has a place there; or NEVER_S. */
static int64_t first_place_s(const struct sched_node *host)
{
    int64_t first_s = NEVER_S;
    for_each_allocation_on (on_node, host)
        if (on_node->allocation->kind != ALLOCATION_CANCELLED)
            first_s = MIN(first_s, on_node->allocation->span.start_s);
    return first_s;
}

/* One that never ends would keep its nodes up for ever. */
static int64_t first_reserved_s(struct pass *pass, const struct sched_node *host)
{
    int64_t first_s = NEVER_S;
    for_each_reserved_part (reserved, host) {
        if (reserved->reservation->permanent)
            continue;
        struct span occurrence = indexed_occurrence(pass->map, reserved->reservation, pass->now_s);
        first_s = MIN(first_s, occurrence.start_s);
        pass_note_deadline(pass, occurrence.end_s);
    }
    return first_s;
}

static int64_t wanted_from_s(const struct power_plan *power, const struct sched_node *host)
{
    if (!power->settings->down_program || host->settings->power_policy == POWER_ALWAYS_ON ||
        g_hash_table_contains(power->needed, host->name))
        return power->pass->now_s;
    int64_t reserved_s = first_reserved_s(power->pass, host), place_s = first_place_s(host);
    return MIN(reserved_s, place_s);
}

static void power_up(struct power_plan *power, const struct sched_node *host)
{
    power->spare_nodes++;
    if (power->plan.n_power_up < SWITCHED_MAX)
        arena_append(power->arena, &power->plan, power_up, (char *)host->name);
}

static void consider_powering_up(struct power_plan *power, const struct sched_node *host)
{
    int64_t wanted_s = wanted_from_s(power, host);
    if (power->spare_nodes < 0 || wanted_s - power->settings->up_limit_s <= power->pass->now_s)
        power_up(power, host);
    else if (wanted_s < NEVER_S)
        pass_note_deadline(power->pass, wanted_s - power->settings->up_limit_s);
}

static void consider_powering_down(struct power_plan *power, const struct sched_node *host,
                                   int64_t idle_since_s)
{
    const struct power_settings *settings = power->settings;
    int64_t now_s = power->pass->now_s;
    int64_t due_s = idle_since_s + (host->settings->idle_s ?: settings->idle_s);
    pass_note_deadline(power->pass, due_s);
    if (wanted_from_s(power, host) <= now_s + settings->down_s + settings->up_limit_s ||
        due_s > now_s || power->spare_nodes <= 0 || power->plan.n_power_down == SWITCHED_MAX)
        return;
    power->spare_nodes--;
    arena_append(power->arena, &power->plan, power_down, (char *)host->name);
}

/* NEVER_S unless it could take a job, and has none. */
static int64_t note_idleness(GHashTable *idle_since, const struct sched_node *host, int64_t now_s)
{
    const struct node *node = host->node;
    if (!node_takes_jobs(node) || node->record->reboot || first_place_s(host) <= now_s) {
        g_hash_table_remove(idle_since, node);
        return NEVER_S;
    }
    int64_t since_s = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(idle_since, node));
    if (since_s && since_s <= now_s)
        return since_s;
    g_hash_table_insert(idle_since, (void *)node, GSIZE_TO_POINTER(now_s));
    return now_s;
}

const Waka__Plan *power_plan_add(const Waka__Plan *plan, struct pass *pass, GHashTable *idle_since)
{
    const struct resource_map *map = pass->map;
    if (!pass->config->power.up_program || !pass_may_start_jobs(map->model)) {
        g_hash_table_remove_all(idle_since);
        return plan;
    }
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal);
    struct power_plan power = {pass, &pass->config->power, arena, WAKA__PLAN__INIT, needed};
    if (plan)
        power.plan = *plan;
    power.plan.fingerprint = pass->job_table->fingerprint;
    survey(&power);
    for (unsigned i = 0; i < map->node_count; i++) {
        const struct sched_node *host = &map->hosts[i];
        int64_t idle_since_s = note_idleness(idle_since, host, pass->now_s);
        if (idle_since_s < NEVER_S)
            consider_powering_down(&power, host, idle_since_s);
        else if (map_is_up(map, host) && node_has_power_state(host->node, POWER(POWERED_DOWN)))
            consider_powering_up(&power, host);
    }
    if (!power.plan.n_power_up && !power.plan.n_power_down)
        return plan;
    const Waka__Plan *whole = message_copy(&power.plan);
    message_unref(plan);
    return whole;
}
