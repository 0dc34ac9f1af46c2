#include "sched/policy/membership.h"

#include "sched/model/slurm_ways.h"
#include "sched/policy/groups.h"

#define ACCOUNTS_NAMED_MAX 20

/* Closing */

static GDate last_day_of(const struct account *account)
{
    GDate day = {0};
    g_date_set_julian(&day, account->ends_with->settings->account.last_day);
    return day;
}

int64_t membership_ends_s(const struct model *model, const struct account *account)
{
    if (!account->ends_with)
        return NEVER_S;
    const char *zone_name = model->config->time_zone ?: model->cluster->time_zone;
    g_autoptr(GTimeZone) zone =
        (*zone_name ? g_time_zone_new_identifier(zone_name) : NULL) ?: g_time_zone_new_utc();
    GDate day = last_day_of(account);
    g_date_add_days(&day, 1);
    g_autoptr(GDateTime) midnight = g_date_time_new(
        zone, g_date_get_year(&day), g_date_get_month(&day), g_date_get_day(&day), 0, 0, 0);
    return g_date_time_to_unix(midnight);
}

char *membership_closure_text(const struct account *account)
{
    const struct account *cause = account->disabled_by ?: account->ends_with;
    if (!cause)
        return NULL;
    GString *text = g_string_new("account ");
    g_string_append(text, account->name);
    if (cause != account)
        g_string_append_printf(text, " is below %s, which", cause->name);
    if (account->disabled_by) {
        g_string_append(text, " is disabled");
    } else {
        GDate day = last_day_of(account);
        g_string_append_printf(text, " ended on %d-%02d-%02d", g_date_get_year(&day),
                               g_date_get_month(&day), g_date_get_day(&day));
    }
    return g_string_free(text, false);
}

bool membership_is_closed(const struct model *model, const struct account *account, int64_t now_s)
{
    return account->disabled_by || membership_ends_s(model, account) <= now_s;
}

/* Choosing */

static bool may_have(const struct model *model, const Waka__JobSpec *spec, const char *name,
                     int64_t now_s)
{
    const struct account *account = account_find(model->config, name);
    if (!account)
        return !membership_is_enforced(model);
    return !membership_is_closed(model, account, now_s) &&
           (!membership_is_enforced(model) || account_has_owner(account, spec));
}

/* A closed one counts only if there is no other, so that the refusal can say that it is closed. */
static const char *only_account(const struct model *model, const Waka__JobSpec *spec, int64_t now_s)
{
    g_autoptr(GPtrArray) accounts = accounts_of_owner(model->config, spec);
    const struct account *only = NULL;
    for (unsigned i = 0; i < accounts->len; i++) {
        if (accounts->len > 1 && membership_is_closed(model, accounts->pdata[i], now_s))
            continue;
        if (only)
            return "";
        only = accounts->pdata[i];
    }
    return only ? only->name : "";
}

const char *membership_default(const struct model *model, const Waka__JobSpec *spec, int64_t now_s)
{
    const struct config *config = model->config;
    if (!config->accounts->is_in_use)
        return "";
    const char *name = config_credential(config, CREDENTIAL_USER, spec->user)->default_account;
    for (size_t i = 0; !name || !may_have(model, spec, name, now_s); i++) {
        if (i == group_count(spec))
            return membership_is_enforced(model) ? only_account(model, spec, now_s) : "";
        name = config_credential(config, CREDENTIAL_GROUP, group_at(spec, i))->default_account;
    }
    return name;
}

/* Checking */

static void append_own_accounts(GString *text, const struct config *config,
                                const Waka__JobSpec *spec)
{
    g_autoptr(GPtrArray) accounts = accounts_of_owner(config, spec);
    g_string_append_printf(text, "; %s belongs to ", spec->user);
    for (unsigned i = 0; i < MIN(accounts->len, ACCOUNTS_NAMED_MAX); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               ((const struct account *)accounts->pdata[i])->name);
    if (accounts->len > ACCOUNTS_NAMED_MAX)
        g_string_append(text, " and more, which `waka account list` shows");
    if (accounts->len == 0)
        g_string_append(text, "no account, and must be added to one by its manager or an "
                              "administrator");
}

char *membership_refusal(const struct model *model, const Waka__JobSpec *spec)
{
    if (!membership_is_enforced(model))
        return NULL;
    const struct account *account = account_find(model->config, spec->account);
    if (account && account_has_owner(account, spec))
        return NULL;
    GString *text = g_string_new(NULL);
    if (account)
        g_string_printf(text, "%s is not a member of account %s", spec->user, spec->account);
    else if (*spec->account)
        g_string_printf(text, "there is no account %s", spec->account);
    else
        g_string_assign(text, "a job needs an account, which -A names");
    append_own_accounts(text, model->config, spec);
    return g_string_free(text, false);
}

/* To Slurm's users, an account's name has no letter case. */
static void fold_account(struct call *call, Waka__JobSpec *spec)
{
    const struct config *config = call->model->config;
    if (!job_is_slurms(spec) || account_find(config, spec->account))
        return;
    g_autofree char *lower = g_ascii_strdown(spec->account, -1);
    if (account_find(config, lower))
        spec->account = arena_printf(call->arena, "%s", lower);
}

bool membership_settle(struct call *call, Waka__JobSpec *spec, GError **error)
{
    const struct model *model = call->model;
    if (!*spec->account)
        spec->account = (char *)membership_default(model, spec, call->moment.now_s);
    else
        fold_account(call, spec);
    g_autofree char *refusal = membership_refusal(model, spec);
    if (refusal)
        return fail(error, DENIED, "%s", refusal);
    const struct account *account = account_find(model->config, spec->account);
    if (!account || !membership_is_closed(model, account, call->moment.now_s))
        return true;
    g_autofree char *closure = membership_closure_text(account);
    g_autoptr(GString) text = g_string_new(closure);
    if (membership_is_enforced(model))
        append_own_accounts(text, model->config, spec);
    return fail(error, REFUSED, "%s", text->str);
}

bool membership_check_required(const struct config *config, const Waka__JobSpec *spec,
                               enum credential_kind kind, GError **error)
{
    const char *name = kind == CREDENTIAL_CLASS ? spec->queue : spec->qos;
    const char *const *required = config_credential(config, kind, name)->required_accounts;
    const char *const *excluded = config_credential(config, kind, name)->excluded_accounts;
    if (excluded && *excluded && account_is_listed(config, spec->account, excluded))
        return fail(error, DENIED, "%s %s is closed to account %s",
                    kind == CREDENTIAL_CLASS ? "class" : "QOS", name, spec->account);
    if (account_is_listed(config, spec->account, required))
        return true;
    g_autofree char *list = g_strjoinv(", ", (char **)required);
    return fail(error, DENIED, "%s %s is not open to %s%s, but only to jobs in or below %s",
                kind == CREDENTIAL_CLASS ? "class" : "QOS", name,
                *spec->account ? "account " : "a job without an account", spec->account, list);
}
