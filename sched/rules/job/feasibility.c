/* Telling a user at once that the nodes that are known could not run a job, even when empty.
 *
 * Nodes register themselves, so the job is accepted with a warning. But Slurm's users and clients
 * count on a refusal for a name that is unknown, and for a task that no one node could hold. */
#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/split.h"
#include "sched/resource/features.h"
#include "sched/resource/gres.h"
#include "sched/rules/job/rules.h"
#include "sched/text/hostlist.h"

enum {
    CHUNKS_CHECKED_MAX = 16, /* Each may cost a walk over all the nodes. */
    FEW_NODES = 64,
    STRIDE = 7919, /* A prime. */
};

/* Names */

static bool is_known_feature(const struct model *model, const char *name)
{
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const Waka__NodeProfile *profile = model_node_at(model, i)->profile;
        if (features_have(profile->features, profile->n_features, name))
            return true;
    }
    return false;
}

static bool check_features(const struct model *model, const char *text, GError **error)
{
    if (strchr(text, '*'))
        return fail(error, INVALID,
                    "no node has the feature '%s'; counts of nodes are not supported", text);
    g_auto(GStrv) names = features_named_in(text);
    for (char **name = names; *name; name++)
        if (!is_known_feature(model, *name))
            return fail(error, INVALID, "no node has the feature '%s'", *name);
    return true;
}

static bool check_host(const struct model *model, const char *name, GError **error)
{
    if (model_node(model, name))
        return true;
    g_autoptr(Hostlist) list = hostlist_parse(name, NULL);
    g_autoptr(GPtrArray) nodes = list ? model_nodes_in(model, list) : NULL;
    return (nodes && nodes->len) || fail(error, INVALID, "there is no node %s", name);
}

static bool check_hosts(const struct model *model, const char *text, GError **error)
{
    g_auto(GStrv) names = *text ? hostlist_expand(text, NULL) : NULL;
    for (char **name = names; name && *name; name++)
        if (!check_host(model, *name, error))
            return false;
    return true;
}

static bool check_names(const struct model *model, const Waka__Chunk *chunk, bool with_features,
                        GError **error)
{
    for (size_t i = 0; with_features && i < chunk->n_features; i++)
        if (!check_features(model, chunk->features[i], error))
            return false;
    for (size_t i = 0; chunk->split && i < chunk->split->n_included_hosts; i++)
        if (!check_host(model, chunk->split->included_hosts[i], error))
            return false;
    const Waka__HostFilter *filter = chunk->host_filter;
    return !filter || (check_hosts(model, filter->allowed, error) &&
                       check_hosts(model, filter->excluded, error));
}

/* Room */

struct survey {
    const Waka__Chunk *chunk;
    const struct hostlist *class_hosts, *allowed, *excluded; /* Each may be NULL. */
    uint64_t nodes, units, gpus;                             /* What has been found. */
    uint64_t most_units, most_gpus;                          /* On one node. */
};

static const struct hostlist *parsed(struct arena *arena, const char *text)
{
    struct hostlist *list = *text ? hostlist_parse(text, NULL) : NULL;
    return list ? arena_keep(arena, list, (GDestroyNotify)hostlist_free) : NULL;
}

static struct survey survey_of(struct call *call, const Waka__JobSpec *spec,
                               const Waka__Chunk *chunk)
{
    const Waka__HostFilter *filter = chunk->host_filter;
    return (struct survey){
        chunk, config_credential(call->model->config, CREDENTIAL_CLASS, spec->queue)->hosts,
        filter ? parsed(call->arena, filter->allowed) : NULL,
        filter ? parsed(call->arena, filter->excluded) : NULL};
}

static bool may_use(const struct survey *survey, const struct node *node)
{
    const Waka__Chunk *chunk = survey->chunk;
    if (*chunk->host && !g_str_equal(chunk->host, node->name))
        return false;
    for (size_t i = 0; i < chunk->n_features; i++)
        if (!features_satisfy(node->profile->features, node->profile->n_features,
                              chunk->features[i]))
            return false;
    return (!survey->allowed || hostlist_matches(survey->allowed, node->name)) &&
           (!survey->excluded || !hostlist_matches(survey->excluded, node->name)) &&
           (!survey->class_hosts || hostlist_matches(survey->class_hosts, node->name));
}

static uint64_t times_in(const Waka__Resources *need, const Waka__Resources *capacity)
{
    uint64_t times = capacity->procs / MAX(need->procs, 1);
    if (need->memory_mb)
        times = MIN(times, capacity->memory_mb / need->memory_mb);
    for (size_t i = 0; i < need->n_gres; i++)
        times = MIN(times, gres_count_in(capacity, need->gres[i]->name) / need->gres[i]->count);
    return times;
}

/* False if the node is of no use. */
static bool count_node(struct survey *survey, const struct node *node)
{
    const Waka__Chunk *chunk = survey->chunk;
    const Waka__Split *split = chunk->split;
    const Waka__Resources *capacity = node->profile->capacity;
    for_each_need (need, chunk)
        if (!times_in(need->each, capacity))
            return false;
    if (!may_use(survey, node))
        return false;
    uint64_t units = times_in(chunk->unit, capacity);
    if (chunk_is_spread(chunk) || (split && split->has_unit_per_node))
        units = 1;
    else if (split && split->units_per_node_max)
        units = MIN(units, split->units_per_node_max);
    uint64_t gpus = 0;
    if (split && split->gpus)
        gpus = split->per_gpu->procs ? times_in(split->per_gpu, capacity)
                                     : gres_count_in(capacity, split->per_gpu->gres[0]->name);
    survey->nodes++;
    survey->units += units;
    survey->gpus += gpus;
    survey->most_units = MAX(survey->most_units, units);
    survey->most_gpus = MAX(survey->most_gpus, gpus);
    return true;
}

/* Whether as many nodes as the job may have would hold it, if each were like the largest. */
static bool are_large_enough(const struct survey *survey)
{
    const Waka__Chunk *chunk = survey->chunk;
    uint64_t most = chunk->split ? split_most_nodes(chunk) : chunk->count;
    return survey->most_units * most >= chunk->count &&
           (!chunk->split || survey->most_gpus * most >= chunk->split->gpus);
}

static bool has_room(const struct survey *survey)
{
    const Waka__Split *split = survey->chunk->split;
    return survey->units >= survey->chunk->count && are_large_enough(survey) &&
           (!split || (survey->nodes >= split->nodes_min && survey->gpus >= split->gpus));
}

/* It stops once there is room. Nodes of one kind have neighbouring names, so going by strides soon
 * meets some of each. */
static void count_nodes(const struct model *model, struct survey *survey)
{
    g_auto(GStrv) few = survey->class_hosts ? hostlist_names(survey->class_hosts, FEW_NODES) : NULL;
    g_autoptr(GPtrArray) listed = few ? model_nodes_in(model, survey->class_hosts) : NULL;
    const GPtrArray *nodes = listed ?: model->nodes;
    uint64_t stride = nodes->len % STRIDE ? STRIDE : 1;
    for (unsigned i = 0; i < nodes->len && !has_room(survey); i++)
        count_node(survey, nodes->pdata[i * stride % nodes->len]);
}

static bool check_included(struct call *call, struct survey survey, GError **error)
{
    const Waka__Split *split = survey.chunk->split;
    for (size_t i = 0; split && i < split->n_included_hosts; i++) {
        const struct node *node = model_node(call->model, split->included_hosts[i]);
        if (node && !count_node(&survey, node))
            return fail(error, UNSATISFIABLE,
                        "the job names the node %s, which is too small for it, lacks a feature, or "
                        "is not open to it",
                        node->name);
    }
    return true;
}

/* An error of the kind REFUSED is one that more nodes of the present kinds would mend. */
static bool check_room(struct call *call, const Waka__JobSpec *spec, const Waka__Chunk *chunk,
                       bool is_strict, GError **error)
{
    struct survey survey = survey_of(call, spec, chunk);
    if (!check_included(call, survey, error))
        return false;
    count_nodes(call->model, &survey);
    if (has_room(&survey))
        return true;
    g_autofree char *need = chunk_text(chunk);
    if (is_strict && !are_large_enough(&survey))
        return fail(error, UNSATISFIABLE,
                    "no node of class %s is large enough and open to it: it needs %s", spec->queue,
                    need);
    if (is_strict && chunk->split && survey.gpus < chunk->split->gpus)
        return fail(error, UNSATISFIABLE,
                    "it needs %u GPUs, and the nodes of class %s that are open to it have %" PRIu64,
                    chunk->split->gpus, spec->queue, survey.gpus);
    if (chunk->split)
        return fail(error, REFUSED,
                    "the job will wait for more nodes: it needs %s, and the %" PRIu64
                    " that it could use cannot hold that",
                    need, survey.nodes);
    return fail(error, REFUSED,
                "the job will wait for more nodes: it needs %s, and the present ones have room for "
                "%" PRIu64,
                need, survey.units);
}

bool feasibility_check(struct call *call, const Waka__JobSpec *spec, GError **error)
{
    bool is_strict = spec->launch->dialect == DIALECT(SLURM) && call->model->nodes->len;
    g_autoptr(GError) trouble = NULL;
    for (size_t i = 0; i < MIN(spec->n_chunks, CHUNKS_CHECKED_MAX) && !trouble; i++)
        if (check_names(call->model, spec->chunks[i], is_strict, &trouble))
            check_room(call, spec, spec->chunks[i], is_strict, &trouble);
    if (trouble && is_strict && trouble->code != WAKA__STATUS__STATUS_REFUSED)
        return fail_with(error, trouble);
    if (trouble)
        call_warn(call, "%s", trouble->message);
    return true;
}
