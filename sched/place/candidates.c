#include "sched/place/candidates.h"

#include "proto/base/idioms.h"
#include "sched/resource/features.h"
#include "sched/text/hostlist.h"

struct candidate_index {
    struct resource_map *map;
    struct memo *by_nodes, *by_chunk;           /* Of struct candidate_set. */
    struct memo *by_job_policy, *by_partitions; /* Of struct partition set. */
    struct memo *matching;             /* Of struct nodeset, by features, host and class. */
    struct memo *of_class, *of_filter; /* Of struct nodeset. */
    /* Of arrays of nodes' indexes, by each feature, and by full and short name in lower case. NULL
     * until a job asks. */
    GHashTable *by_feature, *by_name;
};

struct candidate_index *candidates_index_new(struct resource_map *map)
{
    struct arena *arena = map->arena;
    return arena_struct(arena, struct candidate_index, map, memo_new(arena), memo_new(arena),
                        memo_new(arena), memo_new(arena), memo_new(arena), memo_new(arena),
                        memo_new(arena));
}

struct candidate_set *candidates_of_nodes(struct candidate_index *index,
                                          const struct nodeset *nodes)
{
    size_t first_word = nodes->word_count, end_word = 0;
    for (size_t i = 0; i < nodes->word_count; i++) {
        if (nodes->words[i]) {
            first_word = MIN(first_word, i);
            end_word = i + 1;
            memo_add(index->by_nodes, i);
            memo_add(index->by_nodes, nodes->words[i]);
        }
    }
    void **slot = memo_slot(index->by_nodes);
    if (!*slot) {
        struct candidate_set *candidates = *slot =
            arena_array(index->map->arena, struct candidate_set, 1);
        candidates->nodes = arena_keep(index->map->arena, nodeset_copy(nodes), g_free);
        candidates->node_count = nodeset_count(nodes);
        candidates->first_word = first_word;
        candidates->end_word = end_word;
    }
    return *slot;
}

/* Partitions */

static bool may_use_partition(const struct job_demand *demand, const char *name)
{
    const char *asked = demand->spec->partition;
    const char *const *allowed = demand->policy->partitions;
    g_auto(GStrv) choices = g_strsplit(asked, ":", -1);
    return (!*asked || g_str_equal(asked, "ALL") ||
            g_strv_contains((const char **)choices, name)) &&
           (!allowed || g_strv_contains(allowed, name));
}

static struct partition_set *new_partition_set(struct candidate_index *index,
                                               const struct job_demand *demand)
{
    const GArray *groups = index->map->partitions;
    struct partition_set *set = g_malloc0(sizeof *set + (groups->len + 2) * sizeof(void *));
    const struct nodeset **list = set->partitions;
    g_autofree struct nodeset *nodes = nodeset_new(index->map->node_count);
    unsigned count = 0;
    for (unsigned i = 0; i < groups->len; i++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, i);
        if (!may_use_partition(demand, group->name))
            continue;
        bool preferred = g_strcmp0(group->name, demand->policy->preferred_partition) == 0;
        if (preferred)
            memmove(list + 1, list, count * sizeof(void *));
        list[preferred ? 0 : count] = group->nodes;
        count++;
        nodeset_join(nodes, group->nodes);
    }
    set->nodes = candidates_of_nodes(index, nodes)->nodes;
    if (count > 1 && demand->policy->flags & FLAG_SPAN)
        list[count] = set->nodes;
    return set;
}

static struct partition_set *find_partition_set(struct candidate_index *index,
                                                const struct job_demand *demand)
{
    g_autofree struct partition_set *set = new_partition_set(index, demand);
    for (const struct nodeset **partition = set->partitions; *partition; partition++)
        memo_add_pointer(index->by_partitions, *partition);
    void **slot = memo_slot(index->by_partitions);
    return *slot = *slot ?: arena_keep(index->map->arena, g_steal_pointer(&set), g_free);
}

const struct partition_set *candidates_partitions(struct candidate_index *index,
                                                  const struct job_demand *demand)
{
    memo_add_pointer(index->by_job_policy, demand->policy);
    memo_add_text(index->by_job_policy, demand->spec->partition);
    void **slot = memo_slot(index->by_job_policy);
    return *slot = *slot ?: find_partition_set(index, demand);
}

/* Chunks */

enum mismatch candidates_mismatch(const Waka__Chunk *chunk, const struct hostlist *class_hosts,
                                  const struct sched_node *host)
{
    if (*chunk->host && !host_has_name(host->name, chunk->host))
        return MISMATCH_HOST;
    for (size_t i = 0; i < chunk->n_features; i++)
        if (!features_satisfy(host->node->profile->features, host->node->profile->n_features,
                              chunk->features[i]))
            return MISMATCH_FEATURE;
    return class_hosts && !hostlist_matches(class_hosts, host->name) ? MISMATCH_CLASS
                                                                     : MISMATCH_NONE;
}

static void key_filter(struct memo *memo, const Waka__HostFilter *filter)
{
    memo_add_text(memo, filter->allowed);
    memo_add_text(memo, filter->excluded);
}

void candidates_add_to_key(struct memo *memo, const Waka__Chunk *chunk)
{
    memo_add(memo, chunk->host_filter != NULL);
    if (chunk->host_filter)
        key_filter(memo, chunk->host_filter);
    memo_add_text(memo, chunk->host);
    memo_add(memo, chunk->n_features);
    for (size_t i = 0; i < chunk->n_features; i++)
        memo_add_text(memo, chunk->features[i]);
}

static void add_to_index(struct arena *arena, GHashTable *table, const char *key,
                         const struct sched_node *host)
{
    GArray *nodes = g_hash_table_lookup(table, key);
    if (!nodes) {
        nodes = arena_items(arena, unsigned);
        g_hash_table_insert(table, g_strdup(key), nodes);
    }
    g_array_append_val(nodes, host->index);
}

static void index_nodes(struct candidate_index *index)
{
    struct resource_map *map = index->map;
    index->by_feature = arena_table_full(map->arena, g_str_hash, g_str_equal, g_free, NULL);
    index->by_name = arena_table_full(map->arena, g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned place = 0; place < map->node_count; place++) {
        const struct sched_node *host = &map->hosts[place];
        for (size_t i = 0; i < host->node->profile->n_features; i++)
            add_to_index(map->arena, index->by_feature, host->node->profile->features[i], host);
        g_autofree char *name = g_ascii_strdown(host->name, -1);
        add_to_index(map->arena, index->by_name, name, host);
        name[strcspn(name, ".")] = '\0';
        add_to_index(map->arena, index->by_name, name, host);
    }
}

static void keep_listed(const struct resource_map *map, struct nodeset *nodes,
                        const unsigned *indexes, unsigned count)
{
    g_autofree struct nodeset *listed = nodeset_new(map->node_count);
    for (unsigned i = 0; i < count; i++)
        nodeset_put(listed, indexes[i], true);
    nodeset_keep(nodes, listed);
}

static void keep_indexed(struct candidate_index *index, struct nodeset *nodes,
                         GHashTable *const *table, const char *key)
{
    if (!*table)
        index_nodes(index);
    const GArray *found = g_hash_table_lookup(*table, key);
    if (found)
        keep_listed(index->map, nodes, &g_array_index(found, unsigned, 0), found->len);
    else
        nodeset_clear(nodes);
}

const struct nodeset *const *candidates_partitions_by_feature(struct candidate_index *index,
                                                              const struct partition_set *set,
                                                              const char *choice)
{
    GPtrArray *list = arena_list(index->map->arena);
    g_auto(GStrv) names = features_named_in(choice);
    for (const struct nodeset *const *partition = set->partitions; *partition; partition++) {
        for (char **name = names; *name; name++) {
            g_autofree struct nodeset *nodes = nodeset_copy(*partition);
            keep_indexed(index, nodes, &index->by_feature, *name);
            const struct candidate_set *having = candidates_of_nodes(index, nodes);
            if (having->node_count && !g_ptr_array_find(list, having->nodes, NULL))
                g_ptr_array_add(list, (void *)having->nodes);
        }
    }
    g_ptr_array_add(list, NULL);
    return (const struct nodeset *const *)list->pdata;
}

static void put_hosts(const struct resource_map *map, struct nodeset *nodes,
                      const struct hostlist *hosts, bool is_member)
{
    g_autoptr(GPtrArray) listed = model_nodes_in(map->model, hosts);
    for (unsigned i = 0; i < listed->len; i++)
        nodeset_put(nodes, map_node(map, ((const struct node *)listed->pdata[i])->name)->index,
                    is_member);
}

const struct nodeset *candidates_of_filter(struct candidate_index *index,
                                           const Waka__HostFilter *filter)
{
    key_filter(index->of_filter, filter);
    void **slot = memo_slot(index->of_filter);
    if (*slot)
        return *slot;
    g_autoptr(Hostlist) allowed = *filter->allowed ? hostlist_parse(filter->allowed, NULL) : NULL;
    g_autoptr(Hostlist) excluded =
        *filter->excluded ? hostlist_parse(filter->excluded, NULL) : NULL;
    *slot = map_nodeset(index->map);
    put_hosts(index->map, *slot, allowed, true);
    if (excluded)
        put_hosts(index->map, *slot, excluded, false);
    return *slot;
}

static void keep_satisfying(const struct resource_map *map, struct nodeset *nodes,
                            const char *expression)
{
    for_each_member (index, nodes) {
        const Waka__NodeProfile *profile = map->hosts[index].node->profile;
        nodeset_put(nodes, index,
                    features_satisfy(profile->features, profile->n_features, expression));
    }
}

static const struct nodeset *nodes_of_class(struct candidate_index *index,
                                            const struct hostlist *hosts)
{
    struct resource_map *map = index->map;
    if (!hosts)
        return map->all;
    memo_add_pointer(index->of_class, hosts);
    void **slot = memo_slot(index->of_class);
    if (!*slot) {
        *slot = map_nodeset(map);
        put_hosts(map, *slot, hosts, true);
    }
    return *slot;
}

/* Those that its filter lets through, and for which candidates_mismatch() finds nothing. */
static const struct nodeset *matching_nodes(struct candidate_index *index, const Waka__Chunk *chunk,
                                            const struct hostlist *class_hosts)
{
    memo_add_pointer(index->matching, class_hosts);
    candidates_add_to_key(index->matching, chunk);
    void **slot = memo_slot(index->matching);
    if (*slot)
        return *slot;

    g_autofree struct nodeset *nodes = nodeset_copy(nodes_of_class(index, class_hosts));
    const struct sched_node *named = map_node(index->map, chunk->host);
    g_autofree char *name = g_ascii_strdown(chunk->host, -1);
    if (named)
        keep_listed(index->map, nodes, &named->index, 1);
    else if (*name)
        keep_indexed(index, nodes, &index->by_name, name);
    if (chunk->host_filter)
        nodeset_keep(nodes, candidates_of_filter(index, chunk->host_filter));
    for (size_t i = 0; i < chunk->n_features; i++) {
        if (feature_is_expression(chunk->features[i]))
            keep_satisfying(index->map, nodes, chunk->features[i]);
        else
            keep_indexed(index, nodes, &index->by_feature, chunk->features[i]);
    }
    return *slot = (void *)candidates_of_nodes(index, nodes)->nodes;
}

static bool is_right_size(const struct resource_map *map, unsigned node_type,
                          const Waka__Chunk *asked, const int32_t *unit)
{
    const int32_t *capacity = g_array_index(map->node_types, struct node_group, node_type).capacity;
    bool exact = map->config->node_match & MATCH_EXACT_PROC &&
                 asked->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    return amount_units(capacity, unit, 1, map->kinds.count) &&
           (!exact || capacity[KIND_PROCS] == unit[KIND_PROCS]);
}

/* Units of any size share a set, as long as the same types of node can hold them. */
struct candidate_set *candidates_of_chunk(struct candidate_index *index,
                                          struct node_constraints constraints,
                                          const Waka__Chunk *asked, const int32_t *unit)
{
    const struct resource_map *map = index->map;
    const struct nodeset *matching = matching_nodes(index, asked, constraints.class_hosts);
    memo_add_pointer(index->by_chunk, matching);
    memo_add_pointer(index->by_chunk, constraints.partition_set);
    memo_add_pointer(index->by_chunk, constraints.access);
    for (unsigned node_type = 0; node_type < map->node_types->len; node_type++)
        if (is_right_size(map, node_type, asked, unit))
            memo_add(index->by_chunk, node_type);
    void **slot = memo_slot(index->by_chunk);
    if (*slot)
        return *slot;

    g_autofree struct nodeset *nodes = nodeset_new(map->node_count);
    for (unsigned node_type = 0; node_type < map->node_types->len; node_type++)
        if (is_right_size(map, node_type, asked, unit))
            nodeset_join(nodes, g_array_index(map->node_types, struct node_group, node_type).nodes);
    nodeset_keep(nodes, matching);
    nodeset_keep(nodes, constraints.partition_set->nodes);
    nodeset_keep(nodes, constraints.access->open);
    return *slot = candidates_of_nodes(index, nodes);
}
