/* Making a site from a model, and translating between the two. */
#include "sched/place/resource_map.h"

#include "proto/base/compare.h"
#include "sched/model/job.h"
#include "sched/model/unfinished.h"

G_STATIC_ASSERT(KINDS_MAX - KIND_FIRST_GRES == JOB_GRES_KINDS_MAX);

struct nodeset *site_nodeset(struct resource_map *site)
{
    return arena_keep(site->arena, nodeset_new(site->node_count), g_free);
}

struct sched_node *site_node(const struct resource_map *site, const char *name)
{
    return g_hash_table_lookup(site->nodes_by_name, name);
}

struct sched_node *site_pool(const struct resource_map *site, const char *token)
{
    return g_hash_table_lookup(site->pools_by_name, token);
}

/* Amounts */

static int find_kind(const struct resource_map *site, const char *name)
{
    for (unsigned kind = KIND_FIRST_GRES; kind < site->kinds; kind++)
        if (g_str_equal(site->kind_names[kind], name))
            return (int)kind;
    return -1;
}

/* False if there is no room for it. */
static bool learn_kind(struct resource_map *site, const char *name)
{
    if (find_kind(site, name) >= 0)
        return true;
    if (site->kinds == KINDS_MAX)
        return false;
    site->kind_names[site->kinds++] = arena_printf(site->arena, "%s", name);
    return true;
}

/* Those that the nodes have or, if they are too many, those that jobs ask for. */
static void learn_kinds(struct resource_map *site)
{
    for (unsigned i = 0; i < site->node_count && !site->omits_kinds; i++) {
        const Waka__Resources *capacity = model_node_at(site->model, i)->profile->capacity;
        for (size_t j = 0; j < capacity->n_gres; j++)
            site->omits_kinds |= !learn_kind(site, capacity->gres[j]->name);
    }
    if (!site->omits_kinds)
        return;
    site->kinds = KIND_FIRST_GRES;
    for (GTreeNode *kind = g_tree_node_first(unfinished_gres(site->model)); kind;
         kind = g_tree_node_next(kind))
        learn_kind(site, g_tree_node_key(kind));
}

bool site_lacks_a_kind(const struct resource_map *site)
{
    GTree *wanted = unfinished_gres(site->model);
    if (!site->omits_kinds ||
        (site->kinds == KINDS_MAX && g_tree_nnodes(wanted) > JOB_GRES_KINDS_MAX))
        return false;
    for (GTreeNode *kind = g_tree_node_first(wanted); kind; kind = g_tree_node_next(kind))
        if (find_kind(site, g_tree_node_key(kind)) < 0)
            return true;
    return false;
}

static int32_t quantity_of(uint64_t count)
{
    return (int32_t)MIN(count, AMOUNT_MAX);
}

bool site_amount(const struct resource_map *site, const Waka__Resources *resources,
                 struct amount *amount)
{
    *amount = (struct amount){{quantity_of(resources->procs), quantity_of(resources->memory_mb)}};
    bool known = true;
    for (size_t i = 0; i < resources->n_gres; i++) {
        int kind = find_kind(site, resources->gres[i]->name);
        if (kind >= 0)
            amount->of[kind] = quantity_of((uint64_t)amount->of[kind] + resources->gres[i]->count);
        else if (resources->gres[i]->count)
            known = false;
    }
    return known;
}

GArray *parts_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct allocation_part));
}

static void add_token_parts(const struct resource_map *site, const Waka__Resources *tokens,
                            GArray *parts)
{
    for (size_t i = 0; i < tokens->n_gres; i++) {
        struct allocation_part part = {site_pool(site, tokens->gres[i]->name),
                                       {{quantity_of(tokens->gres[i]->count)}}};
        if (part.host)
            g_array_append_val(parts, part);
    }
}

GArray *parts_of_shares(const struct resource_map *site, Waka__Share *const *shares, size_t count)
{
    GArray *parts = g_array_sized_new(FALSE, FALSE, sizeof(struct allocation_part), count);
    for (size_t i = 0; i < count; i++) {
        struct allocation_part part = {site_node(site, shares[i]->node)};
        if (part.host) {
            site_amount(site, shares[i]->resources, &part.amount);
            g_array_append_val(parts, part);
        } else if (g_str_equal(shares[i]->node, GLOBAL_NODE)) {
            add_token_parts(site, shares[i]->resources, parts);
        }
    }
    return parts;
}

static void add_gres(struct arena *arena, Waka__Resources *resources, const char *name,
                     int32_t count)
{
    Waka__Gres *gres = arena_message(arena, waka__gres);
    gres->name = (char *)name;
    gres->count = count;
    arena_append(arena, resources, gres, gres);
}

Waka__Resources *resources_of_amount(const struct resource_map *site, const struct amount *amount,
                                     struct arena *arena)
{
    Waka__Resources *resources = arena_message(arena, waka__resources);
    resources->procs = amount->of[KIND_PROCS];
    resources->memory_mb = amount->of[KIND_MEMORY_MB];
    for (unsigned kind = KIND_FIRST_GRES; kind < site->kinds; kind++)
        if (amount->of[kind])
            add_gres(arena, resources, site->kind_names[kind], amount->of[kind]);
    return resources;
}

size_t shares_of_parts(const struct resource_map *site, const struct allocation_part *parts,
                       unsigned count, struct arena *arena, Waka__Share ***shares)
{
    Waka__Share *block = arena_array(arena, Waka__Share, count);
    *shares = arena_array(arena, Waka__Share *, count);
    size_t share_count = 0;
    Waka__Resources *resources = NULL;
    Waka__Resources *tokens = NULL;
    const struct amount *last = NULL;
    for (const struct allocation_part *part = parts; part < parts + count; part++) {
        if (!part->host->node) {
            tokens = tokens ?: arena_message(arena, waka__resources);
            add_gres(arena, tokens, part->host->name, part->amount.of[KIND_PROCS]);
            continue;
        }
        /* A wide job has the same on node after node. */
        if (!last || memcmp(last, &part->amount, sizeof *last) != 0)
            resources = resources_of_amount(site, &part->amount, arena);
        last = &part->amount;
        block[share_count] = (Waka__Share)WAKA__SHARE__INIT;
        block[share_count].node = (char *)part->host->name;
        block[share_count++].resources = resources;
    }
    if (tokens) {
        block[share_count] = (Waka__Share)WAKA__SHARE__INIT;
        block[share_count].node = GLOBAL_NODE;
        block[share_count++].resources = tokens;
    }
    for (size_t i = 0; i < share_count; i++)
        (*shares)[i] = &block[i];
    return share_count;
}

/* Hosts */

/* What does not change in a node's rank. Policies that look at its load sort again in place(). */
static int compare_hosts(const void *left_host, const void *right_host, void *config)
{
    const struct sched_node *left = left_host;
    const struct sched_node *right = right_host;
    int order = 0;
    switch (((const struct config *)config)->node_allocation) {
    case ALLOCATE_FIRST_AVAILABLE:
        return COMPARE(left->node->index, right->node->index);
    case ALLOCATE_MIN_RESOURCE:
        order = COMPARE(left->capacity.of[KIND_MEMORY_MB], right->capacity.of[KIND_MEMORY_MB])
                    ?: COMPARE(left->capacity.of[KIND_PROCS], right->capacity.of[KIND_PROCS]);
        break;
    case ALLOCATE_FASTEST:
        order = COMPARE(right->settings->speed, left->settings->speed);
        break;
    default:
        break;
    }
    return order ?: COMPARE(right->node->index, left->node->index);
}

static void list_hosts(struct resource_map *site)
{
    const struct gres_list *tokens = &site->config->tokens;
    site->host_count = site->node_count + tokens->n_items;
    site->hosts = arena_array(site->arena, struct sched_node, site->host_count);
    for (unsigned i = 0; i < site->node_count; i++) {
        const struct node *node = model_node_at(site->model, i);
        struct sched_node *host = &site->hosts[i];
        *host = (struct sched_node){node->name, node, config_node(site->config, node->name)};
        site_amount(site, node->profile->capacity, &host->capacity);
    }
    g_qsort_with_data(site->hosts, (int)site->node_count, sizeof(struct sched_node), compare_hosts,
                      (void *)site->config);
    for (size_t i = 0; i < tokens->n_items; i++)
        site->hosts[site->node_count + i] = (struct sched_node){
            .name = tokens->items[i]->name, .capacity = {{quantity_of(tokens->items[i]->count)}}};
}

/* Puts the node in the group that is `like`, which is made if there is none. */
static void join_group(struct resource_map *site, GArray *groups, struct node_group like,
                       unsigned index)
{
    unsigned found = 0;
    for (; found < groups->len; found++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, found);
        if (like.name ? g_str_equal(group->name, like.name)
                      : memcmp(&group->capacity, &like.capacity, sizeof like.capacity) == 0)
            break;
    }
    if (found == groups->len) {
        like.name = like.name ? arena_printf(site->arena, "%s", like.name) : NULL;
        like.nodes = site_nodeset(site);
        g_array_append_val(groups, like);
    }
    nodeset_put(g_array_index(groups, struct node_group, found).nodes, index, true);
}

void site_follow_service(struct resource_map *site, const struct sched_node *host)
{
    nodeset_put(site->up, host->index, !host->node->record->lost && !host->node->record->offline);
    site->up_version++;
}

static void index_node(struct resource_map *site, struct sched_node *host)
{
    const char *partition = host->node->profile->partition;
    join_group(site, site->partitions, (struct node_group){*partition ? partition : DEFAULT_NAME},
               host->index);
    join_group(site, site->builds, (struct node_group){.capacity = host->capacity}, host->index);
    nodeset_put(site->all, host->index, true);
    site_follow_service(site, host);
    site->free_procs += host->free.of[KIND_PROCS];
    for (unsigned kind = 0; kind < site->kinds; kind++)
        for (unsigned grade = grade_of(host->free.of[kind]); grade > 0; grade--)
            nodeset_put(site->at_least[kind][grade], host->index, true);
}

static int compare_departures(const void *left_allocation, const void *right_allocation)
{
    const struct allocation *left = left_allocation;
    const struct allocation *right = right_allocation;
    return COMPARE(left->span.end_s, right->span.end_s) ?: COMPARE(left->serial, right->serial);
}

struct resource_map *site_new(const struct model *model, struct moment moment)
{
    struct resource_map *site = g_new(struct resource_map, 1);
    *site = (struct resource_map){
        .model = model,
        .config = model->config,
        .arena = arena_new(),
        .moment = moment,
        .kinds = KIND_FIRST_GRES,
        .kind_names = {"processors", "memory"},
        .node_count = model->nodes->len,
        .partitions = g_array_new(FALSE, FALSE, sizeof(struct node_group)),
        .builds = g_array_new(FALSE, FALSE, sizeof(struct node_group)),
        .by_end_time = g_tree_new(compare_departures),
        .tentative = g_ptr_array_new(),
        .epoch = 1,
        .steps_max = STEPS_UNLIMITED,
        .nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .pools_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .bookings_version = 1,
    };
    site->all = site_nodeset(site);
    site->up = site_nodeset(site);
    site->booked = site_nodeset(site);
    learn_kinds(site);
    list_hosts(site);
    for (unsigned kind = 0; kind < site->kinds; kind++)
        for (unsigned grade = 1; grade < GRADES; grade++)
            site->at_least[kind][grade] = site_nodeset(site);

    for (unsigned i = 0; i < site->host_count; i++) {
        struct sched_node *host = &site->hosts[i];
        host->index = i;
        host->free = host->capacity;
        host->full_s = NEVER_S;
        host->allocations = g_array_new(FALSE, FALSE, sizeof(struct allocation_on_node));
        g_hash_table_insert(host->node ? site->nodes_by_name : site->pools_by_name,
                            (char *)host->name, host);
        if (host->node)
            index_node(site, host);
    }
    return site;
}

static gboolean free_allocation(void *allocation, void *value, void *unused)
{
    g_free(allocation);
    return FALSE;
}

void site_free(struct resource_map *site)
{
    for (unsigned i = 0; i < site->host_count; i++)
        g_array_unref(site->hosts[i].allocations);
    g_tree_foreach(site->by_end_time, free_allocation, NULL);
    g_tree_unref(site->by_end_time);
    g_ptr_array_unref(site->tentative);
    g_array_unref(site->partitions);
    g_array_unref(site->builds);
    g_hash_table_unref(site->nodes_by_name);
    g_hash_table_unref(site->pools_by_name);
    arena_free(site->arena);
    g_free(site);
}
