/* Making a map from a model. */
#include "sched/place/resource_map.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/model/licences.h"
#include "sched/model/selector.h"
#include "sched/model/unfinished.h"
#include "sched/place/allocation.h"

/* Every kind makes every amount longer. So if the nodes have more names of generic resources than
 * this, the map leaves out those that no job asks for, and is made anew when one does. */
enum {
    NAMES_ALWAYS_KEPT_MAX = 16
};

struct nodeset *map_nodeset(struct resource_map *map)
{
    return arena_keep(map->arena, nodeset_new(map->node_count), g_free);
}

struct sched_node *map_node(const struct resource_map *map, const char *name)
{
    return g_hash_table_lookup(map->nodes_by_name, name);
}

struct sched_node *map_token_pool(const struct resource_map *map, const char *token)
{
    return g_hash_table_lookup(map->pools_by_name, token);
}

/* Kinds */

static void keep_asked_names(const struct model *model, GHashTable *names)
{
    g_autoptr(GHashTable) bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GTreeNode *asked = g_tree_node_first(unfinished_gres(model)); asked;
         asked = g_tree_node_next(asked)) {
        char *name = g_tree_node_key(asked);
        g_hash_table_add(bases, g_strndup(name, gres_base_length(name)));
        g_hash_table_add(names, name);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        g_autofree char *base = g_strndup(name, gres_base_length(name));
        if (!g_hash_table_contains(bases, base))
            g_hash_table_iter_remove(&each);
    }
}

static void register_kinds(struct resource_map *map)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < map->node_count; i++) {
        const Waka__Resources *capacity = model_node_at(map->model, i)->profile->capacity;
        for (size_t j = 0; j < capacity->n_gres; j++)
            g_hash_table_add(names, capacity->gres[j]->name);
    }
    map->omits_kinds = g_hash_table_size(names) > NAMES_ALWAYS_KEPT_MAX;
    if (map->omits_kinds)
        keep_asked_names(map->model, names);

    map->kinds = kinds_begin(
        arena_array(map->arena, struct resource_kind, KINDS_ROOM(g_hash_table_size(names))));
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        kinds_add(&map->kinds, arena_printf(map->arena, "%s", (char *)name), RESOURCE_ON_NODES);
    kinds_finish(&map->kinds);
    map->nothing = arena_array(map->arena, int32_t, map->kinds.count);
    map->scratch = arena_array(map->arena, int32_t, SCRATCH_AMOUNTS * map->kinds.count);
}

bool map_lacks_a_kind(const struct resource_map *map)
{
    for (GTreeNode *asked = g_tree_node_first(unfinished_gres(map->model));
         asked && map->omits_kinds; asked = g_tree_node_next(asked))
        if (kinds_find(&map->kinds, g_tree_node_key(asked)) < 0)
            return true;
    return false;
}

/* Hosts */

/* What does not change in a node's rank. Policies that look at its load sort again in
 * select_by_policy.c. */
static int compare_hosts(const void *left_host, const void *right_host, void *config)
{
    const struct sched_node *left = left_host;
    const struct sched_node *right = right_host;
    int order = 0;
    switch (((const struct config *)config)->node_allocation) {
    case ALLOCATE_FIRST_AVAILABLE:
        return COMPARE(left->node->index, right->node->index);
    case ALLOCATE_MIN_RESOURCE:
        order = COMPARE(left->capacity[KIND_MEMORY_MB], right->capacity[KIND_MEMORY_MB])
                    ?: COMPARE(left->capacity[KIND_PROCS], right->capacity[KIND_PROCS]);
        break;
    case ALLOCATE_FASTEST:
        order = COMPARE(right->settings->speed, left->settings->speed);
        break;
    default:
        break;
    }
    return order ?: COMPARE(right->node->index, left->node->index);
}

/* Each host's capacity lies beside what it has free. */
static void list_hosts(struct resource_map *map)
{
    const struct gres_list *tokens = &map->config->tokens;
    unsigned kinds = map->kinds.count;
    map->host_count = map->node_count + tokens->n_items;
    map->hosts = arena_array(map->arena, struct sched_node, map->host_count);
    int32_t *amounts = arena_array(map->arena, int32_t, 2 * (size_t)kinds * map->host_count);
    for (unsigned i = 0; i < map->host_count; i++, amounts += 2 * kinds) {
        struct sched_node *host = &map->hosts[i];
        *host = (struct sched_node){.capacity = amounts, .free = amounts + kinds};
        if (i < map->node_count) {
            host->node = model_node_at(map->model, i);
            host->name = host->node->name;
            host->settings = config_node(map->config, host->name);
            kinds_pack(&map->kinds, host->node->profile->capacity, amounts);
        } else {
            host->name = tokens->items[i - map->node_count]->name;
            amounts[KIND_TOKENS] = amount_quantity(tokens->items[i - map->node_count]->count);
        }
        amount_copy(host->free, host->capacity, kinds);
    }
    g_qsort_with_data(map->hosts, (int)map->node_count, sizeof(struct sched_node), compare_hosts,
                      (void *)map->config);
}

/* The grades that are above every node share one empty set. */
static void make_free_index(struct resource_map *map)
{
    struct nodeset *none = map_nodeset(map);
    map->at_least = arena_array(map->arena, struct nodeset *, (size_t)map->kinds.count * GRADES);
    for (unsigned kind = 0; kind < map->kinds.count; kind++) {
        int32_t most = 0;
        for (unsigned i = 0; i < map->node_count; i++)
            most = MAX(most, map->hosts[i].capacity[kind]);
        for (unsigned grade = 1; grade < GRADES; grade++)
            map->at_least[kind * GRADES + grade] =
                grade <= grade_of(most) ? map_nodeset(map) : none;
    }
}

/* Puts the node in the group that is `like`, which is made if there is none. */
static void join_group(struct resource_map *map, GArray *groups, struct node_group like,
                       unsigned index)
{
    unsigned found = 0;
    for (; found < groups->len; found++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, found);
        if (like.name ? g_str_equal(group->name, like.name)
                      : amount_equal(group->capacity, like.capacity, map->kinds.count))
            break;
    }
    if (found == groups->len) {
        like.name = like.name ? arena_printf(map->arena, "%s", like.name) : NULL;
        like.nodes = map_nodeset(map);
        g_array_append_val(groups, like);
    }
    nodeset_put(g_array_index(groups, struct node_group, found).nodes, index, true);
}

void map_follow_service(struct resource_map *map, struct sched_node *host)
{
    const struct node *node = host->node;
    bool is_up = node_is_planned_on(node);
    host->is_starting = is_up && !node_takes_jobs(node);
    host->is_draining = node_is_in_stage(node, REBOOT_STAGE(DRAINING));
    nodeset_put(map->up, host->index, is_up);
    nodeset_put(map->ready, host->index, node_takes_jobs(node));
    nodeset_put(map->powered, host->index,
                is_up && (!node->record->power || node_has_power_state(node, POWER(POWERING_UP))));
    map->up_version++;
}

void map_follow_outside_use(struct resource_map *map)
{
    for (unsigned i = map->node_count; i < map->host_count; i++)
        map->hosts[i].used_outside =
            amount_quantity(licences_used_outside(map->model, map->hosts[i].name));
}

static void index_node(struct resource_map *map, struct sched_node *host)
{
    const char *partition = host->node->profile->partition;
    join_group(map, map->partitions, (struct node_group){*partition ? partition : DEFAULT_NAME},
               host->index);
    join_group(map, map->node_types, (struct node_group){.capacity = host->capacity}, host->index);
    nodeset_put(map->all, host->index, true);
    map_follow_service(map, host);
    map->free_procs += host->free[KIND_PROCS];
    for (unsigned kind = 0; kind < map->kinds.count; kind++)
        for (unsigned grade = grade_of(host->free[kind]); grade > 0; grade--)
            nodeset_put(map->at_least[kind * GRADES + grade], host->index, true);
}

static int compare_departures(const void *left_allocation, const void *right_allocation,
                              void *unused)
{
    const struct allocation *left = left_allocation;
    const struct allocation *right = right_allocation;
    return COMPARE(left->span.end_s, right->span.end_s) ?: COMPARE(left->serial, right->serial);
}

struct resource_map *map_new(struct arena *arena, const struct model *model, struct moment moment,
                             const struct select_strategy *strategy)
{
    struct resource_map *map = arena_struct(
        arena, struct resource_map, model, model->config, arena, moment, strategy,
        .node_count = model->nodes->len, .partitions = arena_items(arena, struct node_group),
        .node_types = arena_items(arena, struct node_group),
        .by_end_time = arena_tree(arena, compare_departures, g_free, NULL),
        .tentative = arena_list(arena), .epoch = 1, .steps_max = STEPS_UNLIMITED,
        .nodes_by_name = arena_table(arena, g_str_hash, g_str_equal),
        .pools_by_name = arena_table(arena, g_str_hash, g_str_equal), .bookings_version = 1);
    map->all = map_nodeset(map);
    map->up = map_nodeset(map);
    map->ready = map_nodeset(map);
    map->powered = map_nodeset(map);
    map->booked = map_nodeset(map);
    register_kinds(map);
    list_hosts(map);
    make_free_index(map);
    for (unsigned i = 0; i < map->host_count; i++) {
        struct sched_node *host = &map->hosts[i];
        host->index = i;
        host->full_s = NEVER_S;
        host->allocations = arena_items(arena, struct allocation_on_node);
        g_hash_table_insert(host->node ? map->nodes_by_name : map->pools_by_name,
                            (char *)host->name, host);
        if (host->node)
            index_node(map, host);
    }
    map_follow_outside_use(map);
    return map;
}
