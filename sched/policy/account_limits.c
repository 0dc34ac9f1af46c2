#include "sched/policy/account_limits.h"

#include "sched/policy/charge_rate.h"
#include "sched/policy/grants.h"
#include "sched/policy/internal.h"
#include "sched/policy/membership.h"
#include "sched/policy/whole_nodes.h"
#include "sched/text/charges.h"

/* Collecting */

/* Takes `text`. */
static const struct applied_limit *new_closure(struct policy *policy, char *text, int64_t from_s)
{
    struct applied_limit *closure = arena_array(policy->arena, struct applied_limit, 1);
    *closure = (struct applied_limit){LIMIT_CLOSURE, .hard = from_s,
                                      .subject = arena_keep(policy->arena, text, g_free)};
    return closure;
}

static void study_account(struct policy *policy, struct credential *credential)
{
    if (credential->is_studied)
        return;
    credential->is_studied = true;
    const struct account *account = credential->account;
    if (account && account->parent) {
        struct credential *parent = job_credentials_of_account(policy, account->parent);
        study_account(policy, parent);
        credential->funds = parent->funds;
    }
    if (grants_of_account(policy->model, credential->name)) {
        struct funds *funds = arena_array(policy->arena, struct funds, 1);
        *funds = (struct funds){credential->funds, policy->pass - 1, .account = credential->name,
                                .limit = {LIMIT_FUNDS, .owner = funds}};
        credential->funds = funds;
    }
    char *text = account ? membership_closure_text(account) : NULL;
    if (text)
        credential->closure = new_closure(
            policy, text, account->disabled_by ? 0 : membership_ends_s(policy->model, account));
}

/* A job without an account was queued before any had members, and has gained nothing by one. */
void account_limits_collect(struct job_policy *job_policy)
{
    struct policy *policy = job_policy->site_policy;
    struct credential *credential = job_policy->credentials[CREDENTIAL_ACCOUNT];
    if (!*credential->name)
        return;
    study_account(policy, credential);
    bool is_member =
        credential->account && account_has_owner(credential->account, &job_policy->key);
    char *refusal = is_member ? NULL : membership_refusal(policy->model, &job_policy->key);
    job_policy->closure = refusal ? new_closure(policy, refusal, 0) : credential->closure;
    job_policy->funds = job_policy->is_on_own_nodes ? NULL : credential->funds;
    job_policy->has_account_limits = job_policy->closure || job_policy->funds;
}

/* In a pass */

static int64_t left_ms(struct policy *policy, struct funds *funds)
{
    if (funds->pass != policy->pass) {
        const Waka__Allocation *allocation = grants_of_account(policy->model, funds->account);
        struct grant_totals totals = grants_total(allocation, policy->now_s);
        funds->pass = policy->pass;
        funds->balance_ms = totals.balance_ms;
        funds->held_ms = totals.held_ms;
        funds->taken_ms = 0;
        int64_t change_s = grants_next_change_s(allocation, policy->now_s);
        policy->next_relief_s = MIN(policy->next_relief_s, change_s);
    }
    return funds->balance_ms - funds->taken_ms;
}

static bool is_open(const struct job_policy *job_policy, struct limit_obstacle *why)
{
    struct policy *policy = job_policy->site_policy;
    const struct applied_limit *closure = job_policy->closure;
    if (policy->now_s < closure->hard) {
        policy->next_relief_s = MIN(policy->next_relief_s, closure->hard);
        return true;
    }
    if (why)
        *why = (struct limit_obstacle){closure};
    return false;
}

bool account_limits_allow(const struct job_demand *demand, struct limit_obstacle *why)
{
    const struct job_policy *job_policy = demand->policy;
    if (job_policy->closure && !is_open(job_policy, why))
        return false;
    const struct funds *poorest = NULL;
    int64_t cost_ms = charge_for(demand->charge_rate, demand->walltime_s), least_ms = cost_ms;
    for (struct funds *funds = job_policy->funds; funds && cost_ms; funds = funds->above) {
        if (left_ms(job_policy->site_policy, funds) < least_ms) {
            least_ms = funds->balance_ms - funds->taken_ms;
            poorest = funds;
        }
    }
    if (poorest && why)
        *why = (struct limit_obstacle){&poorest->limit, least_ms, cost_ms,
                                       .rate = demand->charge_rate};
    return !poorest;
}

/* What running jobs hold may come back by then. */
bool account_limits_last_until(const struct job_demand *demand, int64_t start_s)
{
    const struct job_policy *job_policy = demand->policy;
    if (job_policy->closure && job_policy->closure->hard <= start_s)
        return false;
    int64_t cost_ms = charge_for(demand->charge_rate, demand->walltime_s);
    for (const struct funds *funds = job_policy->funds; funds && cost_ms; funds = funds->above) {
        const Waka__Allocation *allocation =
            grants_of_account(job_policy->site_policy->model, funds->account);
        int64_t most_ms = 0;
        for (size_t i = 0; i < allocation->n_grants; i++) {
            const Waka__Grant *grant = allocation->grants[i];
            if (grant->from_s <= start_s && !grant_has_ended(grant, start_s))
                most_ms += grant->amount_ms - grant->used_ms;
        }
        if (most_ms < cost_ms)
            return false;
    }
    return true;
}

bool account_limits_depend_on_nodes(const struct job_demand *demand)
{
    return demand->policy->funds && whole_nodes_may_be_taken(demand);
}

struct job_demand account_limits_with_extra_procs(struct job_demand demand, int64_t procs)
{
    if (procs)
        demand.charge_rate +=
            charge_rate_of_procs(site_policy_of(&demand)->config, demand.spec, procs);
    return demand;
}

static void change_taken(const struct job_demand *demand, int sign)
{
    int64_t cost_ms = charge_for(demand->charge_rate, demand->walltime_s);
    for (struct funds *funds = demand->policy->funds; funds; funds = funds->above) {
        left_ms(site_policy_of(demand), funds);
        funds->taken_ms = CLAMP(funds->taken_ms + sign * cost_ms, 0, CHARGE_MS_MAX);
    }
}

void account_limits_charge(const struct job_demand *demand)
{
    change_taken(demand, 1);
}

void account_limits_refund(const struct job_demand *demand)
{
    change_taken(demand, -1);
}
