#include "sched/pass/own_nodes.h"

#include "sched/pass/effort.h"
#include "sched/pass/eligibility.h"
#include "sched/policy/policy.h"

static struct shape *confined_shape(struct job_table *table, const struct sched_job *job)
{
    const struct account *owner = job->demand.policy->account->owns_nodes;
    memo_add_pointer(table->confined_shapes, job->shape);
    memo_add_pointer(table->confined_shapes, owner);
    void **slot = memo_slot(table->confined_shapes);
    if (*slot)
        return *slot;

    const struct resource_map *map = table->map;
    g_autofree struct nodeset *others = nodeset_new(map->node_count);
    for (unsigned i = 0; i < map->node_count; i++)
        nodeset_put(others, i, !account_owns_node(owner, map->hosts[i].name));
    if (job->shape->avoided)
        nodeset_join(others, job->shape->avoided);
    struct job_demand demand = policy_demand_on_own_nodes(job->demand);
    return *slot = shapes_find_avoiding(table->shapes, &demand, others);
}

static void give_back(struct confined_job confined)
{
    confined.job->demand.policy = confined.policy;
    confined.job->shape = confined.shape;
}

/* A job that is too large for those nodes is told of the limit that keeps it from the others. */
void own_nodes_choose(struct pass *pass, struct sched_job *job)
{
    if (job->status->holds || job->verdict.counted)
        return;
    struct confined_job before = {job, job->demand.policy, job->shape};
    bool may_start_elsewhere = limits_allow(&job->demand, pass->now_s, LIMIT_SOFT, NULL);
    job->shape = confined_shape(pass->job_table, job);
    job->demand = policy_demand_on_own_nodes(job->demand);
    if (may_start_elsewhere ? effort_fits_now(pass, job, NULL)
                            : eligibility_could_ever_run(pass->map, job))
        g_array_append_val(pass->confined, before);
    else
        give_back(before);
}

void own_nodes_release(struct pass *pass)
{
    for (unsigned i = 0; i < pass->confined->len; i++)
        give_back(g_array_index(pass->confined, struct confined_job, i));
}
