/* The usage of every credential that has some, or has a target. */

#include "proto/base/compare.h"
#include "sched/policy/fairshare.h"
#include "sched/policy/internal.h"
#include "sched/policy/policy.h"
#include "sched/policy/usage.h"
#include "sched/rules/policy/reports.h"

static void add_stored(const struct policy *policy, const char *row_name, double *windows)
{
    const Waka__Usage *row = model_record(policy->model, KEY(USAGE, 0, row_name));
    for (size_t i = 0; row && i < row->n_windows; i++) {
        int64_t age = usage_window_age(policy->config, row->windows[i]->start_s, policy->now_s);
        if (age < policy->config->fairshare.depth)
            windows[age] += usage_amount(policy->config, row->windows[i]);
    }
}

static char *target_text(struct arena *arena, const struct fairshare_target *target)
{
    static const char *const marks[] = {[TARGET_PLAIN] = "",
                                        [TARGET_FLOOR] = "+",
                                        [TARGET_CEILING] = "-",
                                        [TARGET_CAP_ABSOLUTE] = "^",
                                        [TARGET_CAP_RELATIVE] = "%"};
    if (target->kind == TARGET_NONE)
        return "";
    return arena_printf(arena, "%.10g%s", target->value, marks[target->kind]);
}

/* An account's windows have those of the accounts below it. */
static void add_stored_within(struct policy *policy, const struct credential *credential,
                              double *windows)
{
    add_stored(policy, credential->row_name, windows);
    if (credential->account)
        for_each_child(child, policy->config->accounts, credential->account)
            add_stored_within(policy, job_credentials_of_account(policy, child), windows);
}

struct fairshare_report {
    struct arena *arena;
    struct policy *policy;
    Waka__Fairshare *reply;
    GTree *accounts; /* By credential. */
};

static int compare_credentials(const void *left, const void *right)
{
    const struct credential *first = left, *second = right;
    return COMPARE(first->kind, second->kind) ?: strcmp(first->name, second->name);
}

static Waka__FairshareAccount *account_of(struct fairshare_report *report,
                                          struct credential *credential)
{
    Waka__FairshareAccount *account = g_tree_lookup(report->accounts, credential);
    if (account)
        return account;

    account = arena_message(report->arena, waka__fairshare_account);
    account->kind = (char *)credential_kind_name(credential->kind);
    account->name = arena_printf(report->arena, "%s", credential->name);
    account->target = target_text(report->arena, &credential->settings->fairshare);
    account->usage = fairshare_usage(report->policy, credential);
    account->percent = fairshare_percent(report->policy, credential);
    account->n_windows = report->reply->n_windows;
    account->windows = arena_array(report->arena, double, account->n_windows);
    add_stored_within(report->policy, credential, account->windows);
    g_tree_insert(report->accounts, credential, account);
    if (credential->account && credential->account->parent)
        account_of(report, job_credentials_of_account(report->policy, credential->account->parent));
    return account;
}

static void open_accounts(struct fairshare_report *report, enum credential_kind kind)
{
    struct policy *policy = report->policy;
    g_autofree char *prefix = g_strconcat(credential_kind_name(kind), ":", NULL);
    for (struct key key = KEY(USAGE, 0, prefix);
         model_next(policy->model, &key) && g_str_has_prefix(key.name, prefix);)
        account_of(report, job_credentials_find(policy, kind, key.name + strlen(prefix)));

    g_autoptr(GList) names = g_hash_table_get_keys(policy->config->credentials[kind]);
    for (const GList *name = names; name; name = name->next) {
        struct credential *credential = job_credentials_find(policy, kind, name->data);
        if (credential->settings->fairshare.kind && strcmp(name->data, DEFAULT_NAME) != 0)
            account_of(report, credential);
    }
}

static void add_running(struct fairshare_report *report, const struct job *job)
{
    struct job_demand demand = policy_demand(report->policy, job->spec);
    fairshare_spread(&demand, job->status, report->reply->windows);
    for_each_credential (credential, demand.policy->credentials)
        if (*credential->name)
            fairshare_spread(&demand, job->status, account_of(report, credential)->windows);
}

bool report_fairshare(struct call *call, GError **error)
{
    static const char *const names[] = {[FAIRSHARE_DEDICATED_PS] = "DEDICATEDPS",
                                        [FAIRSHARE_DEDICATED_PES] = "DEDICATEDPES",
                                        [FAIRSHARE_UTILIZED_PS] = "UTILIZEDPS"};
    const struct fairshare_settings *settings = &call->model->config->fairshare;
    Waka__Fairshare *reply = call_answer(call, policy, fairshare);
    if (settings->policy == FAIRSHARE_OFF)
        return true;

    reply->policy =
        arena_printf(call->arena, "%s%s", names[settings->policy], settings->relative ? "%" : "");
    reply->interval_s = settings->interval_s;
    reply->decay = settings->decay;
    reply->n_windows = settings->depth;
    reply->windows = arena_array(call->arena, double, reply->n_windows);

    g_autoptr(Policy) policy = policy_new(call->model);
    g_autoptr(GTree) accounts = g_tree_new(compare_credentials);
    struct fairshare_report report = {call->arena, policy, reply, accounts};
    policy_begin(policy, call->moment.now_s);
    add_stored(policy, USAGE_OF_ALL, reply->windows);
    for (enum credential_kind kind = 0; kind < CREDENTIAL_KINDS; kind++)
        open_accounts(&report, kind);
    for_each_job (job, call->model->active)
        add_running(&report, job);
    for (GTreeNode *place = g_tree_node_first(accounts); place; place = g_tree_node_next(place))
        arena_append(call->arena, reply, accounts, g_tree_node_value(place));
    if (settings->by_tree)
        report_share_tree(call->arena, policy, reply);
    return true;
}
