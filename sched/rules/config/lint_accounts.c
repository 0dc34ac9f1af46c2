/* Warnings about accounts, shares and charges. */
#include "sched/config/accounts.h"
#include "sched/config/table.h"
#include "sched/rules/config/linter.h"

/* The first in or below it that any user may name, or NULL. */
static const char *open_account_within(const struct config *config, const char *name)
{
    const struct account *top = account_find(config, name);
    if (!config->accounts->has_members)
        return top && top->disabled_by ? NULL : name;
    for (unsigned i = 0; top && i < top->size; i++) {
        const struct account *account = config->accounts->accounts[top->index + i];
        if (account_names_have(account->users, EVERY_USER) && !account->disabled_by)
            return account->name;
    }
    return NULL;
}

void lint_favoured_account(struct linter *linter, const struct setting *setting, const char *name)
{
    const struct config *config = linter->config;
    if (names_include("ALL", name))
        return;
    const char *open = open_account_within(config, name);
    if (open)
        lint_warn(linter, setting,
                  "account %s is open to all, so anybody gets this %s by naming it; give it "
                  "members with MEMBERULIST or MEMBERGLIST",
                  open, setting->attribute ?: "place");
    else if (config->accounts->has_members && !account_find(config, name))
        lint_warn(linter, setting, "no job can be in account %s, which has no ACCOUNTCFG line",
                  name);
}

static bool is_a_favour(const struct setting *setting, const struct credential_settings *own)
{
    const unsigned burdens = FLAG_PREEMPTEE | FLAG_PREEMPT_OVER_SOFT_LIMIT | FLAG_NO_BACKFILL |
                             FLAG_NO_RESERVATION | FLAG_USE_RESERVED;
    if (names_include("PRIORITY", setting->attribute))
        return own->priority > 0;
    if (names_include("QFLAGS JOBFLAGS FLAGS", setting->attribute))
        return own->flags & ~burdens;
    return names_include("QLIST QDEF PLIST PDEF RSVMAXCOUNT OWNNODES", setting->attribute) ||
           (names_include("SHARES", setting->attribute) && own->shares > 1);
}

static void lint_default_limit(struct linter *linter, const struct setting *setting)
{
    const struct config *config = linter->config;
    for (unsigned i = 0; i < config->accounts->count; i++) {
        const struct account *account = config->accounts->accounts[i];
        if (account->size > 1 &&
            !record_find(config, setting->key, account->name, setting->attribute)) {
            lint_warn(linter, setting,
                      "this %s also binds account %s and all below it together, unless that has "
                      "its own, such as NONE",
                      setting->attribute, account->name);
            return;
        }
    }
}

static void lint_default_account(struct linter *linter, enum credential_kind kind,
                                 const struct setting *setting, const char *name)
{
    const struct account *account = account_find(linter->config, name);
    if (account && linter->config->accounts->has_members && kind == CREDENTIAL_USER &&
        !account->groups.n_items && !account_names_have(account->users, EVERY_USER) &&
        !account_names_have(account->users, setting->index) &&
        !g_str_equal(setting->index, DEFAULT_NAME))
        lint_warn(linter, setting, "ADEF has no effect: %s is not a member of account %s",
                  setting->index, name);
}

static void lint_shares(struct linter *linter, const struct setting *setting)
{
    const struct config *config = linter->config;
    if (config->fairshare.policy == FAIRSHARE_OFF)
        lint_warn(linter, setting, "SHARES has no effect while FSPOLICY is NONE");
    else if (!config->priority.components[COMPONENT_FAIRSHARE].weight ||
             !config->priority.factors[FACTOR_FS_TREE].weight)
        lint_warn(linter, setting, "SHARES has no effect while FSWEIGHT or FSTREEWEIGHT is 0");
}

void lint_account_setting(struct linter *linter, enum credential_kind kind,
                          const struct setting *setting)
{
    const struct credential_settings *own = config_credential(linter->config, kind, setting->index);
    const char *attribute = setting->attribute;
    bool is_default = g_str_equal(setting->index, DEFAULT_NAME);
    if (kind == CREDENTIAL_ACCOUNT && !is_default && is_a_favour(setting, own))
        lint_favoured_account(linter, setting, setting->index);
    if (kind == CREDENTIAL_ACCOUNT && is_default &&
        names_include("MAXJOB MAXPROC MAXNODE MAXPE MAXPS MAXWC MAXMEM MAXI*", attribute))
        lint_default_limit(linter, setting);
    else if (g_str_equal(attribute, "ADEF"))
        lint_default_account(linter, kind, setting, own->default_account);
    else if (g_str_has_prefix(attribute, "SHARES"))
        lint_shares(linter, setting);
    else if (g_str_equal(attribute, "OWNNODES"))
        lint_hosts(linter, setting, own->account.own_nodes);
    else if (g_str_equal(attribute, "CHARGERATE"))
        lint_rates(linter, setting, own->charge_rates);
    else if (g_str_equal(attribute, "REQUIREDACCOUNTLIST"))
        for (const char *const *name = own->required_accounts; *name; name++)
            lint_favoured_account(linter, setting, *name);
}
