#include "sched/place/candidates.h"

#include "sched/text/hostlist.h"

struct pools {
    struct resource_map *site;
    struct memo *by_nodes, *by_chunk;         /* Of struct pool. */
    struct memo *by_standing, *by_partitions; /* Of struct partition set. */
    struct memo *matching;                    /* Of struct nodeset, by features, host and class. */
    struct memo *of_class;                    /* Of struct nodeset. */
    /* Of arrays of nodes' indexes, by each feature, and by full and short name in lower case. NULL
     * until a job asks. */
    GHashTable *by_feature, *by_name;
};

struct pools *pools_new(struct resource_map *site)
{
    struct arena *arena = site->arena;
    struct pools *pools = arena_array(arena, struct pools, 1);
    *pools = (struct pools){site,
                            memo_new(arena),
                            memo_new(arena),
                            memo_new(arena),
                            memo_new(arena),
                            memo_new(arena),
                            memo_new(arena)};
    return pools;
}

struct pool *pool_of_nodes(struct pools *pools, const struct nodeset *nodes)
{
    size_t first_word = nodes->word_count, end_word = 0;
    for (size_t i = 0; i < nodes->word_count; i++) {
        if (nodes->words[i]) {
            first_word = MIN(first_word, i);
            end_word = i + 1;
            memo_add(pools->by_nodes, i);
            memo_add(pools->by_nodes, nodes->words[i]);
        }
    }
    void **slot = memo_slot(pools->by_nodes);
    if (!*slot) {
        struct pool *pool = *slot = arena_array(pools->site->arena, struct pool, 1);
        pool->nodes = arena_keep(pools->site->arena, nodeset_copy(nodes), g_free);
        pool->node_count = nodeset_count(nodes);
        pool->first_word = first_word;
        pool->end_word = end_word;
    }
    return *slot;
}

/* Partitions */

static bool may_use_partition(const struct job_demand *claim, const char *name)
{
    const char *asked = claim->spec->partition;
    const char *const *allowed = claim->standing->partitions;
    g_auto(GStrv) choices = g_strsplit(asked, ":", -1);
    return (!*asked || g_str_equal(asked, "ALL") ||
            g_strv_contains((const char **)choices, name)) &&
           (!allowed || g_strv_contains(allowed, name));
}

static struct partition_set *new_partition_set(struct pools *pools, const struct job_demand *claim)
{
    const GArray *groups = pools->site->partitions;
    struct partition_set *partition_set =
        g_malloc0(sizeof *partition_set + (groups->len + 2) * sizeof(void *));
    const struct nodeset **list = partition_set->partitions;
    g_autofree struct nodeset *nodes = nodeset_new(pools->site->node_count);
    unsigned count = 0;
    for (unsigned i = 0; i < groups->len; i++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, i);
        if (!may_use_partition(claim, group->name))
            continue;
        bool preferred = g_strcmp0(group->name, claim->standing->preferred_partition) == 0;
        if (preferred)
            memmove(list + 1, list, count * sizeof(void *));
        list[preferred ? 0 : count] = group->nodes;
        count++;
        nodeset_join(nodes, group->nodes);
    }
    partition_set->nodes = pool_of_nodes(pools, nodes)->nodes;
    if (count > 1 && claim->standing->flags & FLAG_SPAN)
        list[count] = partition_set->nodes;
    return partition_set;
}

static struct partition_set *find_partition_set(struct pools *pools, const struct job_demand *claim)
{
    g_autofree struct partition_set *partition_set = new_partition_set(pools, claim);
    for (const struct nodeset **partition = partition_set->partitions; *partition; partition++)
        memo_add_pointer(pools->by_partitions, *partition);
    void **slot = memo_slot(pools->by_partitions);
    return *slot = *slot ?: arena_keep(pools->site->arena, g_steal_pointer(&partition_set), g_free);
}

const struct partition_set *partition_set_of(struct pools *pools, const struct job_demand *claim)
{
    memo_add_pointer(pools->by_standing, claim->standing);
    memo_add_text(pools->by_standing, claim->spec->partition);
    void **slot = memo_slot(pools->by_standing);
    return *slot = *slot ?: find_partition_set(pools, claim);
}

/* Chunks */

static bool has_feature(const Waka__NodeProfile *profile, const char *feature)
{
    for (size_t i = 0; i < profile->n_features; i++)
        if (g_str_equal(profile->features[i], feature))
            return true;
    return false;
}

enum mismatch chunk_mismatch(const Waka__Chunk *chunk, const struct hostlist *class_hosts,
                             const struct sched_node *host)
{
    if (*chunk->host && !host_has_name(host->name, chunk->host))
        return MISMATCH_HOST;
    for (size_t i = 0; i < chunk->n_features; i++)
        if (!has_feature(host->node->profile, chunk->features[i]))
            return MISMATCH_FEATURE;
    return class_hosts && !hostlist_matches(class_hosts, host->name) ? MISMATCH_CLASS
                                                                     : MISMATCH_NONE;
}

void memo_add_wishes(struct memo *memo, const Waka__Chunk *chunk)
{
    memo_add_text(memo, chunk->host);
    memo_add(memo, chunk->n_features);
    for (size_t i = 0; i < chunk->n_features; i++)
        memo_add_text(memo, chunk->features[i]);
}

static GHashTable *new_index(struct resource_map *site)
{
    return arena_keep(
        site->arena,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        (GDestroyNotify)g_hash_table_unref);
}

static void add_to_index(GHashTable *index, const char *key, const struct sched_node *host)
{
    GArray *nodes = g_hash_table_lookup(index, key);
    if (!nodes) {
        nodes = g_array_new(FALSE, FALSE, sizeof host->index);
        g_hash_table_insert(index, g_strdup(key), nodes);
    }
    g_array_append_val(nodes, host->index);
}

static void index_nodes(struct pools *pools)
{
    struct resource_map *site = pools->site;
    pools->by_feature = new_index(site);
    pools->by_name = new_index(site);
    for (unsigned place = 0; place < site->node_count; place++) {
        const struct sched_node *host = &site->hosts[place];
        for (size_t i = 0; i < host->node->profile->n_features; i++)
            add_to_index(pools->by_feature, host->node->profile->features[i], host);
        g_autofree char *name = g_ascii_strdown(host->name, -1);
        add_to_index(pools->by_name, name, host);
        name[strcspn(name, ".")] = '\0';
        add_to_index(pools->by_name, name, host);
    }
}

static void keep_listed(const struct resource_map *site, struct nodeset *nodes,
                        const unsigned *indexes, unsigned count)
{
    g_autofree struct nodeset *listed = nodeset_new(site->node_count);
    for (unsigned i = 0; i < count; i++)
        nodeset_put(listed, indexes[i], true);
    nodeset_keep(nodes, listed);
}

static void keep_indexed(struct pools *pools, struct nodeset *nodes, GHashTable *const *index,
                         const char *key)
{
    if (!*index)
        index_nodes(pools);
    const GArray *found = g_hash_table_lookup(*index, key);
    if (found)
        keep_listed(pools->site, nodes, &g_array_index(found, unsigned, 0), found->len);
    else
        nodeset_clear(nodes);
}

static const struct nodeset *nodes_of_class(struct pools *pools, const struct hostlist *hosts)
{
    struct resource_map *site = pools->site;
    if (!hosts)
        return site->all;
    memo_add_pointer(pools->of_class, hosts);
    void **slot = memo_slot(pools->of_class);
    if (!*slot) {
        *slot = site_nodeset(site);
        g_autoptr(GPtrArray) nodes = model_nodes_in(site->model, hosts);
        for (unsigned i = 0; i < nodes->len; i++)
            nodeset_put(*slot, site_node(site, ((const struct node *)nodes->pdata[i])->name)->index,
                        true);
    }
    return *slot;
}

/* Those for which chunk_mismatch() finds nothing. */
static const struct nodeset *matching_nodes(struct pools *pools, const Waka__Chunk *chunk,
                                            const struct hostlist *class_hosts)
{
    memo_add_pointer(pools->matching, class_hosts);
    memo_add_wishes(pools->matching, chunk);
    void **slot = memo_slot(pools->matching);
    if (*slot)
        return *slot;

    g_autofree struct nodeset *nodes = nodeset_copy(nodes_of_class(pools, class_hosts));
    const struct sched_node *named = site_node(pools->site, chunk->host);
    g_autofree char *name = g_ascii_strdown(chunk->host, -1);
    if (named)
        keep_listed(pools->site, nodes, &named->index, 1);
    else if (*name)
        keep_indexed(pools, nodes, &pools->by_name, name);
    for (size_t i = 0; i < chunk->n_features; i++)
        keep_indexed(pools, nodes, &pools->by_feature, chunk->features[i]);
    return *slot = (void *)pool_of_nodes(pools, nodes)->nodes;
}

static bool is_right_size(const struct resource_map *site, unsigned build, const Waka__Chunk *asked,
                          const struct amount *unit)
{
    const struct amount *capacity = &g_array_index(site->builds, struct node_group, build).capacity;
    bool exact = site->config->node_match & MATCH_EXACT_PROC &&
                 asked->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES;
    return amount_units(capacity, unit, 1, site->kinds) &&
           (!exact || capacity->of[KIND_PROCS] == unit->of[KIND_PROCS]);
}

/* Units of any size share a pool, as long as the same builds of node can hold them. */
struct pool *pool_of_chunk(struct pools *pools, struct node_constraints reach,
                           const Waka__Chunk *asked, const struct amount *unit)
{
    const struct resource_map *site = pools->site;
    const struct nodeset *matching = matching_nodes(pools, asked, reach.class_hosts);
    memo_add_pointer(pools->by_chunk, matching);
    memo_add_pointer(pools->by_chunk, reach.partition_set);
    memo_add_pointer(pools->by_chunk, reach.access);
    for (unsigned build = 0; build < site->builds->len; build++)
        if (is_right_size(site, build, asked, unit))
            memo_add(pools->by_chunk, build);
    void **slot = memo_slot(pools->by_chunk);
    if (*slot)
        return *slot;

    g_autofree struct nodeset *nodes = nodeset_new(site->node_count);
    for (unsigned build = 0; build < site->builds->len; build++)
        if (is_right_size(site, build, asked, unit))
            nodeset_join(nodes, g_array_index(site->builds, struct node_group, build).nodes);
    nodeset_keep(nodes, matching);
    nodeset_keep(nodes, reach.partition_set->nodes);
    nodeset_keep(nodes, reach.access->open);
    return *slot = pool_of_nodes(pools, nodes);
}
