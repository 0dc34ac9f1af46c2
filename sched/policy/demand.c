#include "sched/policy/demand.h"

#include <math.h>

#include "sched/model/split.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/internal.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

static void set_size(struct job_demand *demand, struct job_size size)
{
    demand->nodes = size.units;
    demand->procs = MIN(size.procs, UINT32_MAX);
    demand->memory_mb = size.memory_mb;
}

struct job_demand demand_of_spec(const Waka__JobSpec *spec)
{
    struct job_demand demand = {.spec = spec,
                                .walltime_s = CLAMP(spec->walltime_s, 1, DURATION_INFINITE_S),
                                .submitted_s = spec->submitted_s,
                                .node_access = (uint8_t)spec->node_access,
                                .names_reservation = *spec->reservation,
                                .has_gres = spec->n_tokens,
                                .has_split = job_split(spec)};
    if (demand.has_split) {
        set_size(&demand, job_size(spec));
        for_each_need (need, spec->chunks[0])
            demand.has_gres |= need->each->n_gres > 0;
        return demand;
    }
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        demand.procs += chunk->count * chunk->unit->procs;
        demand.memory_mb += chunk->count * chunk->unit->memory_mb;
        demand.has_gres |= chunk->unit->n_gres > 0;
        if (chunk->layout == WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
            demand.loose_procs += chunk->count * chunk->unit->procs;
        else
            demand.nodes += chunk->count;
    }
    return demand;
}

struct job_demand demand_of_run(struct job_demand demand, Waka__Share *const *shares, size_t count)
{
    if (!demand.has_split || !count)
        return demand;
    set_size(&demand, shares_size(shares, count));
    if (demand.policy && demand.policy->funds)
        demand.charge_rate =
            charge_rate_of_shares(site_policy_of(&demand)->config, demand.spec, shares, count);
    return demand;
}

int64_t demand_gres_on(const Waka__JobSpec *spec, uint32_t nodes, const char *kind)
{
    uint64_t total = gres_count_called(spec->tokens, spec->n_tokens, kind);
    for (size_t i = 0; i < spec->n_chunks; i++)
        for_each_need_on (need, spec->chunks[i], nodes)
            total += need->times * gres_count_called(need->each->gres, need->each->n_gres, kind);
    return (int64_t)total;
}

int64_t demand_gres_of_spec(const Waka__JobSpec *spec, const char *kind)
{
    return demand_gres_on(spec, 0, kind);
}

int64_t demand_gres_of_shares(Waka__Share *const *shares, size_t count, const char *kind)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += gres_count_called(shares[i]->resources->gres, shares[i]->resources->n_gres, kind);
    return (int64_t)total;
}

struct cluster_size demand_cluster_size(const struct model *model)
{
    struct cluster_size size = {.known = true, .widest_node_procs = 1};
    for (unsigned i = 0; i < model->nodes->len; i++) {
        const Waka__NodeProfile *profile = model_node_at(model, i)->profile;
        if (!profile)
            continue;
        if (profile->capacity->procs) {
            const int64_t procs = profile->capacity->procs;
            const int64_t memory_mb = (int64_t)profile->capacity->memory_mb;
            size.least_node_procs = size.procs ? MIN(size.least_node_procs, procs) : procs;
            size.least_node_memory_mb =
                size.procs ? MIN(size.least_node_memory_mb, memory_mb) : memory_mb;
        }
        size.procs += profile->capacity->procs;
        size.memory_mb += profile->capacity->memory_mb;
        size.widest_node_procs = MAX(size.widest_node_procs, profile->capacity->procs);
    }
    return size;
}

static const struct cluster_size *known_size(struct policy *policy)
{
    if (!policy->size.known)
        policy->size = demand_cluster_size(policy->model);
    return &policy->size;
}

/* It spares most submissions a look at every node. */
static bool fits_on_nodes_like_first(const struct job_demand *demand)
{
    const struct model *model = site_policy_of(demand)->model;
    return model->nodes->len &&
           demand->procs <=
               (uint64_t)demand->nodes * model_node_at(model, 0)->profile->capacity->procs;
}

void demand_fit_to_nodes(struct job_demand *demand)
{
    const Waka__Chunk *chunk = demand->spec->chunks[0];
    const Waka__Split *split = chunk->split;
    uint32_t most = split_most_nodes(chunk);
    if ((split->nodes_min == most || fits_on_nodes_like_first(demand)) && !split->all_procs &&
        !split->all_memory)
        return;
    const struct cluster_size *cluster = known_size(site_policy_of(demand));
    int64_t nodes = cluster->procs ? (demand->procs - 1) / cluster->widest_node_procs + 1 : 0;
    struct job_size size = chunk_size_on(chunk, CLAMP(nodes, split->nodes_min, most));

    const struct limit *per_node = &demand->policy->class->procs_per_node;
    int64_t whole = MIN(cluster->least_node_procs, per_node->set ? per_node->hard : INT64_MAX);
    if (split->all_procs)
        size.procs = MAX(size.procs, size.units * whole);
    if (split->all_memory)
        size.memory_mb = MAX(size.memory_mb, size.units * cluster->least_node_memory_mb);
    set_size(demand, size);
}

int64_t demand_equivalents(const struct job_demand *demand, const struct cluster_size *size)
{
    double memory_share = size->memory_mb ? (double)demand->memory_mb / size->memory_mb : 0;
    return llround(PE_SCALE * MAX(demand->procs, MIN(memory_share, 1) * size->procs));
}

/* Processors that may be anywhere count as the fewest nodes that could hold them. */
static int64_t demand_nodes(const struct job_demand *demand)
{
    if (demand->loose_procs == 0)
        return demand->nodes;
    int64_t widest = known_size(site_policy_of(demand))->widest_node_procs;
    return demand->nodes + (demand->loose_procs + widest - 1) / widest;
}

int64_t demand_rate(const struct job_demand *demand, enum measure measure)
{
    switch (measure) {
    case MEASURE_PROCS:
    case MEASURE_PROC_SECONDS:
        return demand->procs;
    case MEASURE_NODES:
        return demand_nodes(demand);
    case MEASURE_PE:
        return demand_equivalents(demand, known_size(site_policy_of(demand)));
    case MEASURE_MEMORY_MB:
        return demand->memory_mb;
    default:
        return 1;
    }
}

int64_t demand_amount(const struct job_demand *demand, enum measure measure)
{
    return demand_rate(demand, measure) * (measure_declines(measure) ? demand->walltime_s : 1);
}
