#include "sched/policy/whole_nodes.h"

#include "sched/model/job.h"
#include "sched/policy/internal.h"
#include "sched/resource/gres.h"

bool whole_nodes_may_be_taken(const struct job_demand *demand)
{
    const struct policy *policy = site_policy_of(demand);
    return policy->has_unshared_nodes || access_is_unshared(policy->config, demand->node_access);
}

int64_t whole_nodes_amount_in(const struct applied_limit *applied, const Waka__Resources *resources)
{
    return applied->gres
               ? (int64_t)gres_count_called(resources->gres, resources->n_gres, applied->gres)
               : resources->procs;
}

int64_t whole_nodes_asked(const struct applied_limit *applied, const struct job_demand *demand)
{
    return applied->gres ? demand_gres(demand, applied->gres) : demand->procs;
}

/* The least extra */

/* Memory is left out, since it differs a little between nodes that are otherwise the same. */
static bool are_alike(const struct config *config, const struct node *node,
                      const struct node *other)
{
    const Waka__Resources *has = node->profile->capacity, *other_has = other->profile->capacity;
    if (has->procs != other_has->procs || has->n_gres != other_has->n_gres)
        return false;
    for (size_t i = 0; i < has->n_gres; i++)
        if (has->gres[i]->count != gres_count_in(other_has, has->gres[i]->name))
            return false;
    return config_node(config, node->name)->access == config_node(config, other->name)->access;
}

static const GPtrArray *node_kinds(struct policy *policy)
{
    GPtrArray *kinds = policy->node_kinds;
    if (kinds->len)
        return kinds;
    for (unsigned i = 0; i < policy->model->nodes->len; i++) {
        const struct node *node = model_node_at(policy->model, i);
        bool is_new = node->profile;
        for (unsigned j = 0; is_new && j < kinds->len; j++)
            is_new = !are_alike(policy->config, node, kinds->pdata[j]);
        if (is_new)
            g_ptr_array_add(kinds, (void *)node);
    }
    return kinds;
}

static int64_t units_at_most(const Waka__Chunk *chunk, const Waka__Resources *capacity)
{
    int64_t units = !chunk->split && chunk_is_spread(chunk) ? 1 : chunk->count;
    units = MIN(units, capacity->procs / MAX(chunk->unit->procs, 1));
    for (size_t i = 0; i < chunk->unit->n_gres; i++) {
        const Waka__Gres *gres = chunk->unit->gres[i];
        units = MIN(units, (int64_t)(gres_count_in(capacity, gres->name) / MAX(gres->count, 1)));
    }
    return units;
}

/* Two bounds hold for any mix of nodes: each unit counts at least its part of the kind that is
 * cheapest for a unit, and it takes at least so many nodes, none below the smallest. */
static int64_t least_of_chunk(const struct applied_limit *applied, const struct job_demand *demand,
                              const Waka__Chunk *chunk)
{
    struct policy *policy = site_policy_of(demand);
    const GPtrArray *kinds = node_kinds(policy);
    int64_t by_units = UNLIMITED, smallest = UNLIMITED, most_units = 0;
    for (unsigned i = 0; i < kinds->len; i++) {
        const struct node *node = kinds->pdata[i];
        int64_t units = units_at_most(chunk, node->profile->capacity);
        if (!units)
            continue;
        if (!whole_node_is_taken(policy->config, demand->spec, node))
            return 0;
        int64_t amount = whole_nodes_amount_in(applied, node->profile->capacity);
        by_units = MIN(by_units, amount * chunk->count / units);
        smallest = MIN(smallest, amount);
        most_units = MAX(most_units, units);
    }
    if (!most_units)
        return 0;
    int64_t nodes = (chunk->count + most_units - 1) / most_units;
    return MAX(by_units, MAX(nodes, chunk->split ? chunk->split->nodes_min : 0) * smallest);
}

/* Chunks may share nodes, so only the largest counts. */
int64_t whole_nodes_least_extra(const struct applied_limit *applied,
                                const struct job_demand *demand)
{
    if (!applied->counts_whole_nodes || !whole_nodes_may_be_taken(demand))
        return 0;
    int64_t asked = whole_nodes_asked(applied, demand);
    int64_t least = asked;
    for (size_t i = 0; i < demand->spec->n_chunks; i++) {
        int64_t of_chunk = least_of_chunk(applied, demand, demand->spec->chunks[i]);
        least = MAX(least, of_chunk);
    }
    return least - asked;
}

int64_t whole_nodes_rate(const struct applied_limit *applied, const struct job_demand *demand,
                         int64_t extra)
{
    if (applied->gres)
        return demand_gres(demand, applied->gres) + extra;
    struct job_demand whole = *demand;
    whole.procs = CLAMP(whole.procs + extra, 0, UINT32_MAX);
    return demand_rate(&whole, applied->measure);
}
