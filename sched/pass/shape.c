#include "sched/pass/shape.h"

#include <inttypes.h>

#include "proto/message.h"
#include "sched/text/hostlist.h"

struct shapes {
    struct site *site;
    struct fences *fences;
    bool by_user;
    GHashTable *by_key;   /* Of struct shape. */
    GHashTable *matching; /* Of struct nodeset, by features, host and class. */
    GHashTable *pools;    /* Of struct pool, by its nodes. */
    GString *key;
};

/* One job's request, while its shape is found. */
struct request {
    const Waka__JobSpec *spec;
    const struct standing *standing;
    const struct credential_settings *class;
    struct access *access;
    unsigned flags;
};

static guint hash_nodes(const void *data)
{
    const struct nodeset *nodes = data;
    uint64_t hash = 0;
    for (size_t i = 0; i < nodes->word_count; i++)
        hash = (hash ^ hash >> 29 ^ nodes->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean nodes_equal(const void *left, const void *right)
{
    return memcmp(left, right, nodeset_size_bytes(left)) == 0;
}

static guint hash_key(const void *key)
{
    return g_string_hash(key);
}

static gboolean keys_equal(const void *left, const void *right)
{
    return g_string_equal(left, right);
}

static void free_key(void *key)
{
    g_string_free(key, TRUE);
}

static void free_shapes(void *data)
{
    struct shapes *shapes = data;
    g_hash_table_unref(shapes->by_key);
    g_hash_table_unref(shapes->matching);
    g_hash_table_unref(shapes->pools);
    free_key(shapes->key);
    g_free(shapes);
}

struct shapes *shapes_new(struct fences *fences, bool by_user)
{
    struct shapes *shapes = g_new(struct shapes, 1);
    *shapes = (struct shapes){
        .site = fences->site,
        .fences = fences,
        .by_user = by_user,
        .by_key = g_hash_table_new_full(hash_key, keys_equal, free_key, NULL),
        .matching = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .pools = g_hash_table_new_full(hash_nodes, nodes_equal, g_free, g_free),
        .key = g_string_new(NULL),
    };
    return arena_keep(fences->site->arena, shapes, free_shapes);
}

unsigned shapes_count(const struct shapes *shapes)
{
    return g_hash_table_size(shapes->by_key);
}

/* Pools */

static struct pool *pool_of(struct shapes *shapes, const struct nodeset *nodes)
{
    struct pool *pool = g_hash_table_lookup(shapes->pools, nodes);
    if (!pool) {
        pool = g_new0(struct pool, 1);
        pool->nodes = nodeset_copy(nodes);
        g_hash_table_insert(shapes->pools, (void *)pool->nodes, pool);
    }
    return pool;
}

static bool has_feature(const Waka__NodeProfile *profile, const char *feature)
{
    for (size_t i = 0; i < profile->n_features; i++)
        if (g_str_equal(profile->features[i], feature))
            return true;
    return false;
}

enum mismatch chunk_mismatch(const Waka__Chunk *chunk, const struct hostlist *class_hosts,
                             const struct host *host)
{
    if (*chunk->host && !host_has_name(host->name, chunk->host))
        return MISMATCH_HOST;
    for (size_t i = 0; i < chunk->n_features; i++)
        if (!has_feature(host->node->profile, chunk->features[i]))
            return MISMATCH_FEATURE;
    return class_hosts && !hostlist_matches(class_hosts, host->name) ? MISMATCH_CLASS
                                                                     : MISMATCH_NONE;
}

static const struct nodeset *matching_nodes(struct shapes *shapes, const Waka__Chunk *chunk,
                                            const struct hostlist *class_hosts)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%p %s", (const void *)class_hosts, chunk->host);
    for (size_t i = 0; i < chunk->n_features; i++)
        g_string_append_printf(key, "\n%s", chunk->features[i]);
    struct nodeset *nodes = g_hash_table_lookup(shapes->matching, key->str);
    if (nodes)
        return nodes;

    const struct site *site = shapes->site;
    const struct host *named = site_node(site, chunk->host);
    nodes = nodeset_new(site->node_count);
    unsigned end = named ? named->index + 1 : site->node_count;
    for (unsigned i = named ? named->index : 0; i < end; i++)
        nodeset_put(nodes, i, !chunk_mismatch(chunk, class_hosts, &site->hosts[i]));
    g_hash_table_insert(shapes->matching, g_strdup(key->str), nodes);
    return nodes;
}

static struct nodeset *large_enough_nodes(const struct site *site, const struct chunk *chunk)
{
    bool exact = site->config->node_match & MATCH_EXACT_PROC &&
                 chunk->asked->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES;
    struct nodeset *nodes = nodeset_new(site->node_count);
    for (unsigned i = 0; i < site->builds->len; i++) {
        const struct group *build = &g_array_index(site->builds, struct group, i);
        if (amount_units(&build->capacity, &chunk->unit, 1, site->kinds) &&
            (!exact || build->capacity.of[KIND_PROCS] == chunk->unit.of[KIND_PROCS]))
            nodeset_join(nodes, build->nodes);
    }
    return nodes;
}

/* Partitions */

static bool may_use_partition(const struct request *request, const char *name)
{
    const char *asked = request->spec->partition;
    const char *const *allowed = request->standing->partitions;
    g_auto(GStrv) choices = g_strsplit(asked, ":", -1);
    return (!*asked || g_str_equal(asked, "ALL") ||
            g_strv_contains((const char **)choices, name)) &&
           (!allowed || g_strv_contains(allowed, name));
}

/* Also adds their nodes to `allowed`. */
static void list_partitions(struct shapes *shapes, struct shape *shape,
                            const struct request *request, struct nodeset *allowed)
{
    const GArray *groups = shapes->site->partitions;
    const struct nodeset **list =
        arena_array(shapes->site->arena, const struct nodeset *, groups->len + 2);
    unsigned count = 0;
    for (unsigned i = 0; i < groups->len; i++) {
        const struct group *group = &g_array_index(groups, struct group, i);
        if (!may_use_partition(request, group->name))
            continue;
        bool preferred = g_strcmp0(group->name, request->standing->preferred_partition) == 0;
        if (preferred)
            memmove(list + 1, list, count * sizeof *list);
        list[preferred ? 0 : count] = group->nodes;
        count++;
        nodeset_join(allowed, group->nodes);
    }
    if (count > 1 && request->flags & FLAG_SPAN)
        list[count] = pool_of(shapes, allowed)->nodes;
    shape->partitions = list;
}

/* Shapes */

static void make_chunk(struct shapes *shapes, struct shape *shape, const struct request *request,
                       unsigned order, const struct nodeset *allowed)
{
    const struct site *site = shapes->site;
    Waka__Chunk asked = *request->spec->chunks[order];
    if (request->flags & FLAG_IGNORE_HOSTLIST)
        asked.host = "";
    struct chunk *chunk = &shape->chunks[order];
    chunk->asked = g_memdup2(&asked, sizeof asked);
    arena_keep(site->arena, chunk->asked, g_free);
    chunk->order = order;
    chunk->count = shape->chunk_count == 1 ? 0 : (int32_t)MIN(asked.count, AMOUNT_MAX);
    if (asked.unit && !site_amount(site, asked.unit, &chunk->unit))
        shape->lacking = "a generic resource that no node has";
    chunk->unit.of[KIND_PROCS] = MAX(chunk->unit.of[KIND_PROCS], 1);
    chunk->spread = asked.layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES && !*asked.host &&
                    (chunk->unit.of[KIND_PROCS] > 1 || site->config->node_match & MATCH_EXACT_NODE);

    g_autofree struct nodeset *nodes = large_enough_nodes(site, chunk);
    nodeset_keep(nodes, matching_nodes(shapes, &asked, request->class->hosts));
    nodeset_keep(nodes, allowed);
    nodeset_keep(nodes, shape->access->open);
    chunk->pool = pool_of(shapes, nodes);
}

static int compare_choice(const void *left_chunk, const void *right_chunk, void *unused)
{
    const struct chunk *left = left_chunk;
    const struct chunk *right = right_chunk;
    return (int)nodeset_count(left->pool->nodes) - (int)nodeset_count(right->pool->nodes)
               ?: right->unit.of[KIND_PROCS] - left->unit.of[KIND_PROCS];
}

static void list_tokens(const struct site *site, struct shape *shape, const Waka__JobSpec *spec)
{
    shape->tokens = spec->n_tokens ? arena_array(site->arena, struct part, spec->n_tokens) : NULL;
    for (size_t i = 0; i < spec->n_tokens; i++) {
        struct host *host = site_pool(site, spec->tokens[i]->name);
        struct amount amount = {{(int32_t)MIN(spec->tokens[i]->count, AMOUNT_MAX)}};
        if (!host) {
            shape->lacking = arena_printf(site->arena, "tokens of %s, which are not declared",
                                          spec->tokens[i]->name);
            continue;
        }
        unsigned slot = 0;
        while (slot < shape->token_count && shape->tokens[slot].host != host)
            slot++;
        shape->token_count = MAX(shape->token_count, slot + 1);
        shape->tokens[slot].host = host;
        amount_add(&shape->tokens[slot].amount, &amount, 1, 1);
    }
}

static struct shape *new_shape(struct shapes *shapes, const struct request *request)
{
    struct site *site = shapes->site;
    const Waka__JobSpec *spec =
        arena_keep(site->arena, message_ref(request->spec), (GDestroyNotify)message_unref);
    const struct limit *per_node = &request->class->procs_per_node;
    struct shape *shape = arena_array(site->arena, struct shape, 1);
    *shape = (struct shape){
        .access = request->access,
        .chunks = arena_array(site->arena, struct chunk, spec->n_chunks),
        .chunk_count = spec->n_chunks,
        .lacking = spec->n_chunks ? NULL : "no node",
        .node_access = request->flags & FLAG_DEDICATED
                           ? MAX(spec->node_access, WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB)
                           : spec->node_access,
        .procs_per_node_max = per_node->set ? (int32_t)MIN(per_node->hard, AMOUNT_MAX) : AMOUNT_MAX,
    };
    site->has_unshared_jobs |= shape->node_access > WAKA__NODE_ACCESS__NODE_ACCESS_SHARED;
    g_autofree struct nodeset *allowed = nodeset_new(site->node_count);
    g_autofree struct nodeset *usable = nodeset_new(site->node_count);
    list_partitions(shapes, shape, request, allowed);
    for (unsigned i = 0; i < shape->chunk_count; i++) {
        make_chunk(shapes, shape, request, i, allowed);
        nodeset_join(usable, shape->chunks[i].pool->nodes);
    }
    g_qsort_with_data(shape->chunks, (int)shape->chunk_count, sizeof(struct chunk), compare_choice,
                      NULL);
    shape->pool = pool_of(shapes, usable);
    list_tokens(site, shape, spec);
    return shape;
}

static void key_number(GString *key, uint64_t number)
{
    g_string_append_len(key, (const char *)&number, sizeof number);
}

static void key_text(GString *key, const char *text)
{
    g_string_append_len(key, text, (gssize)strlen(text) + 1);
}

static void key_gres(GString *key, Waka__Gres *const *gres, size_t count)
{
    key_number(key, count);
    for (size_t i = 0; i < count; i++) {
        key_text(key, gres[i]->name);
        key_number(key, gres[i]->count);
    }
}

static void key_chunk(GString *key, const Waka__Chunk *chunk, bool with_count)
{
    static const Waka__Resources nothing = WAKA__RESOURCES__INIT;
    const Waka__Resources *unit = chunk->unit ?: &nothing;
    key_number(key, (uint64_t)(with_count ? chunk->count : 0) << 32 | unit->procs);
    key_number(key, unit->memory_mb);
    key_gres(key, unit->gres, unit->n_gres);
    key_text(key, chunk->host);
    key_number(key, chunk->n_features << 8 | chunk->layout);
    for (size_t i = 0; i < chunk->n_features; i++)
        key_text(key, chunk->features[i]);
}

/* Everything that new_shape() reads, and all else that decides whether a job fits. */
static void make_key(struct shapes *shapes, const struct request *request)
{
    const Waka__JobSpec *spec = request->spec;
    const struct standing *standing = request->standing;
    GString *key = g_string_truncate(shapes->key, 0);
    key_number(key, (uintptr_t)request->access);
    key_number(key, standing->bound_to_hosts ? (uintptr_t)standing : 0);
    key_number(key, (uint64_t)request->flags << 8 | spec->node_access);
    key_text(key, shapes->by_user ? spec->user : "");
    key_text(key, spec->queue);
    key_text(key, spec->partition);
    key_text(key, standing->preferred_partition ?: "");
    for (const char *const *name = standing->partitions; name && *name; name++)
        key_text(key, *name);
    key_text(key, standing->partitions ? "" : "*");
    key_gres(key, spec->tokens, spec->n_tokens);
    for (size_t i = 0; i < spec->n_chunks; i++)
        key_chunk(key, spec->chunks[i], spec->n_chunks > 1);
}

struct shape *shapes_find(struct shapes *shapes, const struct claim *claim, unsigned flags)
{
    const struct config *config = shapes->site->config;
    const Waka__JobSpec *spec = claim->spec;
    struct applicant applicant = applicant_of(spec);
    applicant.unyielding = config->preempt_policy == PREEMPT_REQUEUE && spec->not_rerunnable;
    applicant.preemptee = flags & FLAG_PREEMPTEE && !applicant.unyielding;
    struct request request = {
        .spec = spec,
        .standing = claim->standing,
        .class = config_credential(config, CREDENTIAL_CLASS, spec->queue),
        .access =
            fences_access(shapes->fences, &applicant, claim->walltime_s, flags & FLAG_USE_RESERVED),
        .flags = flags,
    };
    make_key(shapes, &request);
    struct shape *shape = g_hash_table_lookup(shapes->by_key, shapes->key);
    if (!shape) {
        shape = new_shape(shapes, &request);
        g_hash_table_insert(shapes->by_key,
                            g_string_new_len(shapes->key->str, (gssize)shapes->key->len), shape);
    }
    return shape;
}

/* Failures */

bool failures_cover(const struct failures *failures, unsigned epoch, int32_t size,
                    int64_t duration_s)
{
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (failures->smallest[i].size <= size && failures->smallest[i].duration_s <= duration_s)
            return true;
    return false;
}

void failures_add(struct failures *failures, unsigned epoch, int32_t size, int64_t duration_s)
{
    if (duration_s > UINT32_MAX)
        return;
    unsigned kept = 0;
    for (unsigned i = 0; failures->epoch == epoch && i < failures->count; i++)
        if (failures->smallest[i].size < size || failures->smallest[i].duration_s < duration_s)
            failures->smallest[kept++] = failures->smallest[i];
    kept = MIN(kept, G_N_ELEMENTS(failures->smallest) - 1);
    failures->smallest[kept] = (struct failure){size, (uint32_t)duration_s};
    failures->count = kept + 1;
    failures->epoch = epoch;
}
