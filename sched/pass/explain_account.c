#include "sched/pass/explain_account.h"

#include "sched/policy/account_limits.h"
#include "sched/policy/charge_rate.h"
#include "sched/policy/limit_text.h"
#include "sched/policy/policy.h"
#include "sched/policy/share_tree.h"
#include "sched/text/charges.h"

static void explain_cost(const struct pass *pass, const struct sched_job *job,
                         Waka__Explanation *explanation)
{
    const struct job_demand *demand = &job->demand;
    if (demand->policy->is_on_own_nodes ||
        !(pass->config->has_charge_rates || demand->policy->funds))
        return;
    explanation->cost_ms =
        charge_for(charge_rate_at_most(pass->config, demand->spec), demand->walltime_s);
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
