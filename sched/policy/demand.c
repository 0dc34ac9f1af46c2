#include "sched/policy/demand.h"

#include <math.h>

#include "sched/policy/internal.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

struct job_demand demand_of_spec(const Waka__JobSpec *spec)
{
    struct job_demand demand = {.spec = spec,
                                .walltime_s = CLAMP(spec->walltime_s, 1, DURATION_INFINITE_S),
                                .submitted_s = spec->submitted_s,
                                .names_reservation = *spec->reservation,
                                .has_gres = spec->n_tokens};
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

int64_t demand_gres_of_spec(const Waka__JobSpec *spec, const char *kind)
{
    uint64_t total = gres_count_called(spec->tokens, spec->n_tokens, kind);
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Resources *unit = spec->chunks[i]->unit;
        total += spec->chunks[i]->count * gres_count_called(unit->gres, unit->n_gres, kind);
    }
    return (int64_t)total;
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
