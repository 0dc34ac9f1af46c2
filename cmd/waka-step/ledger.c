#include "cmd/waka-step/ledger.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/resource/gres.h"

/* Numbered things, such as a node's processors. */
struct stock {
    uint32_t count, free;
    bool *is_held;
};

struct ledger_node {
    const char *name;
    struct stock procs, gpus;
    uint64_t memory_mb, free_memory_mb; /* Both 0 if the job has reserved none. */
};

struct ledger {
    size_t n_nodes;
    struct ledger_node *nodes;
    struct ledger_node *idle_nodes; /* The same, with nothing ever held. */
    GHashTable *by_name;            /* In lower case, with and without their domains. */
};

/* A node that a step may use. */
struct step_site {
    uint32_t node;
    bool is_included;
    uint32_t room; /* In tasks. */
    uint32_t tasks, gpus;
};

static struct stock stock_of(struct arena *arena, uint32_t count)
{
    return (struct stock){count, count, arena_array(arena, bool, count + 1)};
}

static struct ledger_node *list_nodes(struct arena *arena, const Waka__StepSetup *setup)
{
    struct ledger_node *nodes = arena_array(arena, struct ledger_node, setup->n_shares);
    for (size_t i = 0; i < setup->n_shares; i++) {
        const Waka__Resources *share = setup->shares[i]->resources;
        nodes[i] = (struct ledger_node){setup->shares[i]->node, stock_of(arena, share->procs),
                                        stock_of(arena, gres_count_in(share, GRES_GPUS)),
                                        share->memory_mb, share->memory_mb};
    }
    return nodes;
}

/* To be freed. */
static char *key_of(const char *name, bool with_domain)
{
    return g_ascii_strdown(name, with_domain ? -1 : (gssize)strcspn(name, "."));
}

struct ledger *ledger_new(struct arena *arena, const Waka__StepSetup *setup)
{
    struct ledger *ledger = arena_struct(
        arena, struct ledger, setup->n_shares, list_nodes(arena, setup), list_nodes(arena, setup),
        arena_table_full(arena, g_str_hash, g_str_equal, g_free, NULL));
    for (int with_domain = false; with_domain <= true; with_domain++)
        for (size_t i = 0; i < ledger->n_nodes; i++)
            g_hash_table_replace(ledger->by_name, key_of(ledger->nodes[i].name, with_domain),
                                 &ledger->nodes[i]);
    return ledger;
}

/* Choosing nodes */

/* mpirun drops the domain from a node's name, and `hostname -f` may add one. */
static const struct ledger_node *find_node(const struct ledger *ledger, const char *name)
{
    g_autofree char *full = key_of(name, true), *without_domain = key_of(name, false);
    return g_hash_table_lookup(ledger->by_name, full)
               ?: g_hash_table_lookup(ledger->by_name, without_domain);
}

/* For each node, whether it is among the names. To be freed. */
static bool *mark_named(const struct ledger *ledger, char *const *names, size_t count)
{
    bool *is_named = g_new0(bool, ledger->n_nodes);
    for (size_t i = 0; i < count; i++) {
        const struct ledger_node *node = find_node(ledger, names[i]);
        if (node)
            is_named[node - ledger->nodes] = true;
    }
    return is_named;
}

static bool takes_all_gpus(const Waka__StepShape *shape)
{
    return !shape->gpus && !shape->gpus_per_node && !shape->gpus_per_task && !shape->has_no_gpus;
}

static uint32_t room_on(const struct ledger_node *node, const Waka__StepShape *shape)
{
    uint32_t least_gpus =
        takes_all_gpus(shape) ? node->gpus.count : MAX(shape->gpus_per_node, shape->gpus > 0);
    if (node->procs.free < (shape->is_exact ? 1 : node->procs.count) ||
        node->gpus.free < least_gpus ||
        (node->memory_mb && node->free_memory_mb < shape->memory_per_node_mb))
        return 0;
    uint64_t procs = node->procs.free;
    if (node->memory_mb && shape->memory_per_proc_mb)
        procs = MIN(procs, node->free_memory_mb / shape->memory_per_proc_mb);
    uint64_t room = shape->overcommits && procs ? UINT32_MAX : procs / shape->procs_per_task;
    if (shape->gpus_per_task)
        room = MIN(room, node->gpus.free / shape->gpus_per_task);
    return MIN(room, MIN(shape->tasks_per_node ?: UINT32_MAX, STEP_TASKS_PER_NODE_MAX));
}

/* Where enough nodes are named, no others are used. Otherwise every named one must be. */
static GArray *find_sites(const struct ledger *ledger, const struct ledger_node *nodes,
                          const Waka__StepShape *shape)
{
    g_autofree bool *is_included = mark_named(ledger, shape->included, shape->n_included);
    g_autofree bool *is_excluded = mark_named(ledger, shape->excluded, shape->n_excluded);
    GArray *sites = g_array_new(false, false, sizeof(struct step_site));
    bool are_enough = shape->n_included >= shape->nodes_max;
    for (uint32_t i = shape->skipped_nodes; i < ledger->n_nodes; i++) {
        struct step_site site = {i, is_included[i], room_on(&nodes[i], shape)};
        if (site.is_included && !site.room && !are_enough)
            return g_array_set_size(sites, 0);
        if (site.room && (site.is_included || !are_enough) && !is_excluded[i])
            g_array_append_val(sites, site);
    }
    return sites;
}

static int compare_nodes(const void *left, const void *right)
{
    return (int)((const struct step_site *)left)->node -
           (int)((const struct step_site *)right)->node;
}

static int compare_inclusion(const void *left, const void *right)
{
    return ((const struct step_site *)right)->is_included -
           ((const struct step_site *)left)->is_included;
}

static int compare_room(const void *left, const void *right)
{
    return compare_inclusion(left, right)
               ?: (int)((const struct step_site *)right)->room -
                      (int)((const struct step_site *)left)->room;
}

/* Deals the tasks, and the GPUs that are asked for the step as a whole, one at a time. */
static bool deal(const struct ledger_node *nodes, const Waka__StepShape *shape,
                 struct step_site *sites, uint32_t count)
{
    uint64_t tasks = shape->tasks ?: (uint64_t)count * MAX(shape->tasks_per_node, 1);
    uint64_t room = 0, free_gpus = 0;
    for (struct step_site *site = sites; site < sites + count; site++) {
        room += site->room;
        free_gpus += nodes[site->node].gpus.free;
    }
    if (room < tasks || free_gpus < shape->gpus)
        return false;
    qsort(sites, count, sizeof *sites, compare_nodes);
    for (uint32_t i = 0, gpus = shape->gpus; tasks || gpus; i = (i + 1) % count) {
        bool takes_task = tasks && sites[i].tasks < sites[i].room;
        bool takes_gpu = gpus && sites[i].gpus < nodes[sites[i].node].gpus.free;
        sites[i].tasks += takes_task;
        tasks -= takes_task;
        sites[i].gpus += takes_gpu;
        gpus -= takes_gpu;
    }
    return true;
}

/* The first nodes that will do, or else those with the most room. NULL if none will. */
static GArray *choose_sites(const struct ledger *ledger, const struct ledger_node *nodes,
                            const Waka__StepShape *shape)
{
    g_autoptr(GArray) sites = find_sites(ledger, nodes, shape);
    uint32_t count = MIN(sites->len, shape->nodes_max);
    if (count < MAX(shape->nodes_min, 1))
        return NULL;
    GCompareFunc orders[] = {compare_inclusion, compare_room};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_array_sort(sites, orders[i]);
        if (deal(nodes, shape, (struct step_site *)sites->data, count))
            return g_array_set_size(g_steal_pointer(&sites), count);
    }
    return NULL;
}

/* Admitting */

/* Says which of the things asked for is the first that the job lacks. */
static bool explain_misfit(const struct ledger *ledger, Waka__StepShape shape, GError **error)
{
    uint64_t procs = 0, gpus = 0, memory_mb = 0;
    for (size_t i = 0; i < ledger->n_nodes; i++) {
        procs += ledger->nodes[i].procs.count;
        gpus += ledger->nodes[i].gpus.count;
        memory_mb = MAX(memory_mb, ledger->nodes[i].memory_mb);
    }
    if (shape.nodes_min > ledger->n_nodes)
        return fail(error, REFUSED, "it asks for %u nodes, and the job has %zu", shape.nodes_min,
                    ledger->n_nodes);
    shape.memory_per_node_mb = shape.memory_per_proc_mb = 0;
    g_autoptr(GArray) without_memory = choose_sites(ledger, ledger->idle_nodes, &shape);
    if (without_memory)
        return fail(error, REFUSED,
                    "Memory required by task is not available: the job has up to %" PRIu64
                    " MB on a node",
                    memory_mb);
    shape.gpus = shape.gpus_per_node = shape.gpus_per_task = 0;
    g_autoptr(GArray) without_gpus = choose_sites(ledger, ledger->idle_nodes, &shape);
    if (without_gpus)
        return fail(error, REFUSED,
                    "it asks for more GPUs than the job has on its nodes, which is %" PRIu64
                    " in all",
                    gpus);
    return fail(error, REFUSED,
                "More processors requested than permitted: its tasks do not fit on the nodes that "
                "it may use. The job has %" PRIu64 " processors on %zu %s",
                procs, ledger->n_nodes, ledger->n_nodes == 1 ? "node" : "nodes");
}

bool ledger_admit(const struct ledger *ledger, Waka__StepShape *shape, GError **error)
{
    for (size_t i = 0; i < shape->n_included; i++)
        if (!find_node(ledger, shape->included[i]))
            return fail(error, INVALID, "the job does not run on %s", shape->included[i]);
    bool names_count = shape->nodes_min;
    shape->procs_per_task = MAX(shape->procs_per_task, 1);
    shape->nodes_max = MIN(shape->nodes_max ?: UINT32_MAX, shape->tasks ?: UINT32_MAX);
    shape->nodes_max = MIN(shape->nodes_max, shape->gpus ?: UINT32_MAX);
    shape->nodes_min = MIN(shape->nodes_min, shape->nodes_max);
    /* Tasks that are counted for each node go on as few nodes as that allows. */
    uint32_t most = shape->nodes_max;
    if (!names_count && !shape->n_included && shape->tasks && shape->tasks_per_node)
        shape->nodes_max = MIN(most, (shape->tasks - 1) / shape->tasks_per_node + 1);
    g_autoptr(GArray) sites = choose_sites(ledger, ledger->idle_nodes, shape);
    if (!sites) {
        shape->nodes_max = most;
        sites = choose_sites(ledger, ledger->idle_nodes, shape);
    }
    if (!sites)
        return explain_misfit(ledger, *shape, error);
    if (!names_count)
        shape->nodes_min = shape->nodes_max = sites->len;
    return true;
}

/* Holding */

static uint32_t *pick(struct arena *arena, const struct stock *stock, size_t count)
{
    uint32_t *numbers = arena_array(arena, uint32_t, count + 1);
    for (uint32_t number = 0, picked = 0; picked < count; number++)
        if (!stock->is_held[number])
            numbers[picked++] = number;
    return numbers;
}

static Waka__StepPart *part_on(struct arena *arena, const struct ledger_node *node,
                               const Waka__StepShape *shape, struct step_site site)
{
    Waka__StepPart *part = arena_message(arena, waka__step_part);
    part->node = site.node;
    part->tasks = site.tasks;
    uint64_t own_procs = (uint64_t)site.tasks * shape->procs_per_task;
    part->n_procs = shape->is_exact ? MIN(own_procs, node->procs.free) : node->procs.count;
    part->procs = pick(arena, &node->procs, part->n_procs);
    part->n_gpus = takes_all_gpus(shape) ? node->gpus.count : MAX(site.gpus, shape->gpus_per_node);
    part->n_gpus = MAX(part->n_gpus, (size_t)site.tasks * shape->gpus_per_task);
    part->gpus = pick(arena, &node->gpus, part->n_gpus);
    part->memory_mb = MAX(shape->memory_per_node_mb, shape->memory_per_proc_mb * part->n_procs);
    part->memory_mb = MIN(part->memory_mb, node->free_memory_mb);
    return part;
}

static void mark(struct stock *stock, const uint32_t *numbers, size_t count, bool is_held)
{
    for (size_t i = 0; i < count; i++)
        stock->is_held[numbers[i]] = is_held;
    stock->free += is_held ? -count : count;
}

static void mark_parts(struct ledger *ledger, const Waka__StepLaunch *launch, bool is_held)
{
    for (size_t i = 0; i < launch->n_parts; i++) {
        const Waka__StepPart *part = launch->parts[i];
        struct ledger_node *node = &ledger->nodes[part->node];
        mark(&node->procs, part->procs, part->n_procs, is_held);
        mark(&node->gpus, part->gpus, part->n_gpus, is_held);
        node->free_memory_mb += is_held ? -part->memory_mb : part->memory_mb;
    }
}

bool ledger_take(struct ledger *ledger, const Waka__StepShape *shape, struct arena *arena,
                 Waka__StepLaunch *launch)
{
    const struct ledger_node *nodes = shape->overlaps ? ledger->idle_nodes : ledger->nodes;
    g_autoptr(GArray) sites = choose_sites(ledger, nodes, shape);
    if (!sites)
        return false;
    for (unsigned i = 0; i < sites->len; i++) {
        struct step_site site = g_array_index(sites, struct step_site, i);
        arena_append(arena, launch, parts, part_on(arena, &nodes[site.node], shape, site));
    }
    if (!shape->overlaps)
        mark_parts(ledger, launch, true);
    return true;
}

void ledger_release(struct ledger *ledger, const Waka__StepShape *shape,
                    const Waka__StepLaunch *launch)
{
    if (!shape->overlaps)
        mark_parts(ledger, launch, false);
}
