/* Resolving the names in a new job, of generic resources and of hosts, to those that the cluster
 * has. */
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/split.h"
#include "sched/resource/gres.h"
#include "sched/rules/job/rules.h"

/* As some node spells it, or NULL. A name without a type is found in its types too. */
static const char *find_on_nodes(struct call *call, const char *name)
{
    size_t length = strlen(name);
    for (unsigned i = 0; i < call->model->nodes->len; i++) {
        const Waka__Resources *capacity = model_node_at(call->model, i)->profile->capacity;
        for (size_t j = 0; j < capacity->n_gres; j++) {
            const char *known = capacity->gres[j]->name;
            if (g_ascii_strncasecmp(known, name, length) == 0 && strchr(":", known[length]))
                return arena_substring(call->arena, known, length);
        }
    }
    return NULL;
}

/* GPUs are known even before a node has one, and `gpu` means them unless a node has that. */
static const char *node_gres_name(struct call *call, const char *name)
{
    if (g_ascii_strcasecmp(name, GRES_GPUS) == 0)
        return GRES_GPUS;
    const char *known = find_on_nodes(call, name);
    size_t length = gres_base_length(name);
    if (known || length != strlen("gpu") || g_ascii_strncasecmp(name, "gpu", length) != 0)
        return known;
    return name[length]
               ? find_on_nodes(call, arena_printf(call->arena, GRES_GPUS "%s", name + length))
               : GRES_GPUS;
}

static Waka__Gres *resolve_on_nodes(struct call *call, const Waka__Gres *asked, GError **error)
{
    const char *name = node_gres_name(call, asked->name);
    if (name)
        return gres_new(call->arena, name, asked->count);
    return fail_null(
        error, INVALID,
        "unknown generic resource '%s': no node has it, and NODECFG[GLOBAL] GRES does not "
        "name it",
        asked->name);
}

static bool add_to_unit(struct call *call, Waka__Resources *unit, Waka__Gres *gres, GError **error)
{
    if (gres_find(unit->gres, unit->n_gres, gres->name))
        return fail(error, INVALID, "%s is asked for twice", gres->name);
    const Waka__Gres *other = gres_find_overlap(unit->gres, unit->n_gres, gres->name);
    if (other)
        return fail(error, INVALID, "%s and %s are both asked for: give a type to all or to none",
                    other->name, gres->name);
    arena_append(call->arena, unit, gres, gres);
    return true;
}

/* `resolved` remembers each name, so that many chunks do not mean many walks over the nodes. */
static bool resolve_unit(struct call *call, Waka__Resources *unit, GHashTable *resolved,
                         GError **error)
{
    Waka__Resources asked = *unit;
    unit->n_gres = 0;
    unit->gres = NULL;
    for (size_t i = 0; i < asked.n_gres; i++) {
        const Waka__Gres *known = g_hash_table_lookup(resolved, asked.gres[i]->name)
                                      ?: resolve_on_nodes(call, asked.gres[i], error);
        if (!known)
            return false;
        g_hash_table_insert(resolved, asked.gres[i]->name, (void *)known);
        if (!add_to_unit(call, unit, gres_new(call->arena, known->name, asked.gres[i]->count),
                         error))
            return false;
    }
    return true;
}

static const Waka__Gres *find_token(const struct call *call, const char *name)
{
    struct gres_list tokens = call->model->config->tokens;
    for (size_t i = 0; i < tokens.n_items; i++)
        if (g_ascii_strcasecmp(tokens.items[i]->name, name) == 0)
            return tokens.items[i];
    return NULL;
}

static bool place_token(struct call *call, Waka__JobSpec *spec, const Waka__Gres *asked,
                        GError **error)
{
    const Waka__Gres *pool = find_token(call, asked->name);
    if (pool && gres_find(spec->tokens, spec->n_tokens, pool->name))
        return fail(error, INVALID, "%s is asked for twice", pool->name);
    if (pool) {
        if (asked->count > pool->count && spec->launch->dialect == DIALECT(SLURM))
            return fail(error, INVALID, "the job needs %u of %s, and the cluster has %u",
                        asked->count, pool->name, pool->count);
        if (asked->count > pool->count)
            call_warn(call, "the job will wait: it needs %u of %s, and the cluster has %u",
                      asked->count, pool->name, pool->count);
        arena_append(call->arena, spec, tokens, gres_new(call->arena, pool->name, asked->count));
        return true;
    }
    Waka__Gres *gres = resolve_on_nodes(call, asked, error);
    for (size_t i = 0; gres && i < spec->n_chunks; i++) {
        Waka__Chunk *chunk = spec->chunks[i];
        if (!add_to_unit(call, chunk->split ? chunk->split->per_node : chunk->unit, gres, error))
            return false;
    }
    return gres != NULL;
}

/* Moab joins names with colons. So `a:b` is two resources if b is one, and no type of a. */
static bool place_one_or_two(struct call *call, Waka__JobSpec *spec, const Waka__Gres *asked,
                             GError **error)
{
    const char *colon = strchr(asked->name, ':');
    if (!colon || node_gres_name(call, asked->name) ||
        !(find_token(call, colon + 1) || node_gres_name(call, colon + 1)))
        return place_token(call, spec, asked, error);
    const char *first = arena_substring(call->arena, asked->name, colon - asked->name);
    return place_token(call, spec, gres_new(call->arena, first, 1), error) &&
           place_token(call, spec, gres_new(call->arena, colon + 1, asked->count), error);
}

/* A node gives the most that any need asks, so one resource in two would be counted wrongly. */
static bool check_needs_differ(const Waka__Chunk *chunk, GError **error)
{
    struct chunk_needs needs = chunk_needs_on(chunk, 0);
    for (size_t i = 1; i < needs.count; i++) {
        const Waka__Resources *need = needs.items[i].each;
        for (const struct chunk_need *earlier = needs.items; earlier->each != need; earlier++)
            for (size_t j = 0; j < need->n_gres; j++)
                if (gres_lists_base(earlier->each->gres, earlier->each->n_gres,
                                    need->gres[j]->name))
                    return fail(error, INVALID, "%s is asked for twice", need->gres[j]->name);
    }
    return true;
}

/* To Slurm's users a type of GPU that no node has is no unknown name, but too much to ask. */
static bool check_gpu_types(struct call *call, const Waka__JobSpec *spec, GError **error)
{
    for_each_need (need, spec->chunks[0]) {
        for (size_t i = 0; i < need->each->n_gres; i++) {
            const char *name = need->each->gres[i]->name;
            if (gres_is_called(name, GRES_GPUS) && !node_gres_name(call, name))
                return fail(error, UNSATISFIABLE, "no node has %s", name);
        }
    }
    return true;
}

bool resolve_generic_resources(struct call *call, Waka__JobSpec *spec, GError **error)
{
    if (spec->launch->dialect == DIALECT(SLURM) && !check_gpu_types(call, spec, error))
        return false;
    g_autoptr(GHashTable) resolved = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < spec->n_chunks; i++)
        for_each_need (need, spec->chunks[i])
            if (!resolve_unit(call, need->each, resolved, error))
                return false;

    Waka__JobSpec asked = *spec;
    spec->n_tokens = 0;
    spec->tokens = NULL;
    for (size_t i = 0; i < asked.n_tokens; i++)
        if (!place_one_or_two(call, spec, asked.tokens[i], error))
            return false;
    return !job_split(spec) || check_needs_differ(spec->chunks[0], error);
}

/* What the nodes answer to, in lower case: each name, long and short, and their features. */
struct node_names {
    GHashTable *hosts, *features;
};

static void index_names(const struct call *call, struct node_names *names)
{
    if (names->hosts)
        return;
    names->hosts = arena_table_full(call->arena, g_str_hash, g_str_equal, g_free, NULL);
    names->features = arena_table_full(call->arena, g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = call->model->nodes->len; i-- > 0;) {
        const struct node *node = model_node_at(call->model, i);
        char *name = (char *)node->name;
        g_hash_table_insert(names->hosts, g_ascii_strdown(name, strcspn(name, ".")), name);
        g_hash_table_insert(names->hosts, g_ascii_strdown(name, -1), name);
        for (size_t j = 0; j < node->profile->n_features; j++)
            g_hash_table_add(names->features, g_ascii_strdown(node->profile->features[j], -1));
    }
}

static char *look_up(GHashTable *table, const char *word)
{
    g_autofree char *folded = g_ascii_strdown(word, -1);
    return g_hash_table_lookup(table, folded);
}

static void resolve_host(const struct call *call, struct node_names *names, Waka__Chunk *chunk)
{
    index_names(call, names);
    char *host = look_up(names->hosts, chunk->host);
    if (!host && look_up(names->features, chunk->host)) {
        char **features = arena_array(call->arena, char *, chunk->n_features + 1);
        for (size_t i = 0; i < chunk->n_features; i++)
            features[i + 1] = chunk->features[i];
        features[0] = chunk->host;
        chunk->features = features;
        chunk->n_features++;
        host = "";
    }
    chunk->host = host ?: chunk->host;
}

/* Only a node's exact name is looked for, so that an ordinary feature costs no index. */
static void resolve_features(const struct call *call, struct node_names *names, Waka__Chunk *chunk)
{
    Waka__Chunk asked = *chunk;
    chunk->n_features = 0;
    chunk->features = NULL;
    for (size_t i = 0; i < asked.n_features; i++) {
        bool is_host = !*chunk->host && !chunk->split && model_node(call->model, asked.features[i]);
        if (is_host)
            index_names(call, names);
        if (is_host && !look_up(names->features, asked.features[i]))
            chunk->host = asked.features[i];
        else
            arena_append(call->arena, chunk, features, asked.features[i]);
    }
}

void resolve_host_names(const struct call *call, Waka__JobSpec *spec)
{
    struct node_names names = {0};
    const Waka__Split *split = job_split(spec);
    for (size_t i = 0; split && i < split->n_included_hosts; i++) {
        char **host = &split->included_hosts[i];
        if (model_node(call->model, *host))
            continue;
        index_names(call, &names);
        *host = look_up(names.hosts, *host) ?: *host;
    }
    for (size_t i = 0; i < spec->n_chunks; i++) {
        if (*spec->chunks[i]->host && !model_node(call->model, spec->chunks[i]->host))
            resolve_host(call, &names, spec->chunks[i]);
        resolve_features(call, &names, spec->chunks[i]);
    }
}
