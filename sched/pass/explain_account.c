#include "sched/pass/explain_account.h"

#include "sched/model/job.h"
#include "sched/policy/account_limits.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/limit_text.h"
#include "sched/policy/policy.h"
#include "sched/policy/share_tree.h"
#include "sched/text/charges.h"

/* A bound, as if each of its units were alone on the node that has most to spare. */
static int64_t extra_procs_at_most(const struct model *model, const Waka__JobSpec *spec)
{
    int64_t asked = INT32_MAX, most = 0;
    for (size_t i = 0; i < spec->n_chunks; i++)
        asked = MIN(asked, spec->chunks[i]->unit->procs);
    for (unsigned i = 0; i < model->nodes->len; i++)
        most = MAX(most, charge_extra_procs(model->config, spec, model_node_at(model, i), asked));
    return most * (int64_t)MIN(job_size(spec).units, model->nodes->len);
}

static void explain_cost(const struct pass *pass, const struct sched_job *job,
                         Waka__Explanation *explanation)
{
    const struct job_demand *demand = &job->demand;
    if (demand->policy->is_on_own_nodes ||
        !(pass->config->has_charge_rates || demand->policy->funds))
        return;
    int64_t extra_procs = extra_procs_at_most(pass->map->model, demand->spec);
    int64_t rate = charge_rate_at_most(pass->config, demand->spec) +
                   charge_rate_of_procs(pass->config, demand->spec, extra_procs);
    explanation->cost_ms = charge_for(rate, demand->walltime_s);
    if (job->verdict.reason == REASON(LIMIT) && job->verdict.limit.applied->kind == LIMIT_FUNDS)
        explanation->payable_within_s = account_limits_payable_s(&job->verdict.limit);
}

static void explain_confinement(const struct pass *pass, const struct sched_job *job,
                                Waka__Waiting *waiting, struct arena *arena)
{
    struct job_demand elsewhere = policy_demand(pass->job_table->policy, job->demand.spec);
    struct limit_obstacle why;
    if (limits_allow(&elsewhere, pass->now_s, LIMIT_SOFT, &why))
        return;
    g_autofree char *limit = limit_text_of_obstacle(&why);
    waiting->text = arena_printf(arena, "%s; it may use only its account's own nodes, because %s",
                                 waiting->text, limit);
}

void explain_account(const struct pass *pass, const struct sched_job *job,
                     Waka__Explanation *explanation, struct arena *arena)
{
    Waka__Reason reason = explanation->waiting->reason;
    bool waits_its_turn =
        reason == REASON(RESOURCES) || reason == REASON(BOOKED) || reason == REASON(NO_BACKFILL);
    explain_cost(pass, job, explanation);
    if (waits_its_turn && job->demand.policy->is_on_own_nodes)
        explain_confinement(pass, job, explanation->waiting, arena);
    char *level = waits_its_turn && job->verdict.rank > 1 && job->demand.policy->member
                      ? share_tree_explain(job->demand.policy)
                      : NULL;
    if (level)
        explanation->fairshare = arena_keep(arena, level, g_free);
}
