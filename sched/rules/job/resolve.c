/* Holding a new job up against the cluster as it is now. */
#include <inttypes.h>
#include <string.h>

#include "sched/config/config.h"
#include "sched/model/unfinished.h"
#include "sched/rules/job/rules.h"

/* Each may cost a walk over all the nodes, for the sake of a warning. */
enum {
    CHUNKS_CHECKED_MAX = 16
};

static const Waka__Gres *find_gres(Waka__Gres *const *gres, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(gres[i]->name, name) == 0)
            return gres[i];
    return NULL;
}

/* The name as the nodes spell it, or NULL. GPUs are known even before a node has one. */
static char *node_gres_name(const struct model *model, const char *name)
{
    if (g_ascii_strcasecmp(name, "gpus") == 0)
        return "gpus";
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const Waka__Resources *capacity = model_node_at(model, i)->profile->capacity;
        const Waka__Gres *gres = find_gres(capacity->gres, capacity->n_gres, name);
        if (gres)
            return gres->name;
    }
    return g_ascii_strcasecmp(name, "gpu") == 0 ? "gpus" : NULL;
}

static Waka__Gres *new_gres(struct arena *arena, char *name, uint32_t count)
{
    Waka__Gres *gres = arena_message(arena, waka__gres);
    gres->name = name;
    gres->count = count;
    return gres;
}

static Waka__Gres *resolve_on_nodes(struct call *call, const Waka__Gres *asked, GError **error)
{
    char *name = node_gres_name(call->model, asked->name);
    if (name)
        return new_gres(call->arena, name, asked->count);
    (void)fail(error, INVALID,
               "unknown generic resource '%s': no node has it, and NODECFG[GLOBAL] GRES does not "
               "name it",
               asked->name);
    return NULL;
}

static bool add_to_unit(struct call *call, Waka__Resources *unit, Waka__Gres *gres, GError **error)
{
    if (find_gres(unit->gres, unit->n_gres, gres->name))
        return fail(error, INVALID, "%s is asked for twice", gres->name);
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
        if (!add_to_unit(call, unit, new_gres(call->arena, known->name, asked.gres[i]->count),
                         error))
            return false;
    }
    return true;
}

static bool place_token(struct call *call, Waka__JobSpec *spec, const Waka__Gres *asked,
                        GError **error)
{
    struct gres_list tokens = call->model->config->tokens;
    const Waka__Gres *pool = find_gres(tokens.items, tokens.n_items, asked->name);
    if (pool) {
        if (asked->count > pool->count)
            call_warn(call, "the job will wait: it needs %u of %s, and the cluster has %u",
                      asked->count, pool->name, pool->count);
        arena_append(call->arena, spec, tokens, new_gres(call->arena, pool->name, asked->count));
        return true;
    }
    Waka__Gres *gres = resolve_on_nodes(call, asked, error);
    for (size_t i = 0; gres && i < spec->n_chunks; i++)
        if (!add_to_unit(call, spec->chunks[i]->unit, gres, error))
            return false;
    return gres != NULL;
}

/* The pass keeps track of only so many kinds at a time. */
static bool check_kinds(const struct model *model, const Waka__JobSpec *spec, GError **error)
{
    GTree *in_use = unfinished_gres(model);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Resources *unit = spec->chunks[i]->unit;
        for (size_t j = 0; j < unit->n_gres; j++) {
            char *name = unit->gres[j]->name;
            if (!g_tree_lookup(in_use, name) && g_hash_table_add(added, name) &&
                g_tree_nnodes(in_use) + g_hash_table_size(added) > JOB_GRES_KINDS_MAX)
                return fail(error, REFUSED,
                            "unfinished jobs may ask their nodes for at most %d kinds of generic "
                            "resource between them, and %s would be one more",
                            JOB_GRES_KINDS_MAX, name);
        }
    }
    return true;
}

bool fit_generic_resources(struct call *call, Waka__JobSpec *spec, GError **error)
{
    g_autoptr(GHashTable) resolved = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < spec->n_chunks; i++)
        if (!resolve_unit(call, spec->chunks[i]->unit, resolved, error))
            return false;

    Waka__JobSpec asked = *spec;
    spec->n_tokens = 0;
    spec->tokens = NULL;
    for (size_t i = 0; i < asked.n_tokens; i++)
        if (!place_token(call, spec, asked.tokens[i], error))
            return false;
    return check_kinds(call->model, spec, error);
}

static GHashTable *index_host_names(const struct model *model)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = model->nodes->len; i-- > 0;) {
        const char *name = model_node_at(model, i)->name;
        g_hash_table_insert(index, g_ascii_strdown(name, strcspn(name, ".")), (void *)name);
        g_hash_table_insert(index, g_ascii_strdown(name, -1), (void *)name);
    }
    return index;
}

void fit_host_names(const struct model *model, Waka__JobSpec *spec)
{
    g_autoptr(GHashTable) index = NULL;
    for (size_t i = 0; i < spec->n_chunks; i++) {
        Waka__Chunk *chunk = spec->chunks[i];
        if (!*chunk->host || model_node(model, chunk->host))
            continue;
        index = index ?: index_host_names(model);
        g_autofree char *folded = g_ascii_strdown(chunk->host, -1);
        chunk->host = g_hash_table_lookup(index, folded) ?: chunk->host;
    }
}

static bool has_feature(const Waka__NodeProfile *profile, const char *feature)
{
    for (size_t i = 0; i < profile->n_features; i++)
        if (g_ascii_strcasecmp(profile->features[i], feature) == 0)
            return true;
    return false;
}

static uint64_t units_on_node(const Waka__Chunk *chunk, const struct node *node)
{
    if (*chunk->host && !g_str_equal(chunk->host, node->name))
        return 0;
    for (size_t i = 0; i < chunk->n_features; i++)
        if (!has_feature(node->profile, chunk->features[i]))
            return 0;

    const Waka__Resources *unit = chunk->unit, *capacity = node->profile->capacity;
    uint64_t units = capacity->procs / MAX(unit->procs, 1);
    if (unit->memory_mb)
        units = MIN(units, capacity->memory_mb / unit->memory_mb);
    for (size_t i = 0; i < unit->n_gres; i++) {
        const Waka__Gres *gres = find_gres(capacity->gres, capacity->n_gres, unit->gres[i]->name);
        units = MIN(units, gres ? gres->count / unit->gres[i]->count : 0);
    }
    bool alone = chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_NODES && unit->procs > 1;
    return alone ? MIN(units, 1) : units;
}

void fit_warn(struct call *call, const Waka__JobSpec *spec)
{
    const struct model *model = call->model;
    for (size_t i = 0; i < MIN(spec->n_chunks, CHUNKS_CHECKED_MAX); i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        uint64_t room = 0;
        for (unsigned j = 0; j < model->nodes->len && room < chunk->count; j++)
            room += units_on_node(chunk, model_node_at(model, j));
        if (room >= chunk->count)
            continue;
        g_autofree char *need = chunk_text(chunk);
        call_warn(call,
                  "the job will wait for more nodes: it needs %s, and the present ones have room "
                  "for %" PRIu64,
                  need, room);
        return;
    }
}
