/* Checks of SUBMITCFG that need to know a job's fields, which the parser does not. So unlike the
 * rest of the lint, these can find errors. */
#include "sched/config/accounts.h"
#include "sched/policy/rule_fields.h"
#include "sched/rules/config/linter.h"

/* A misspelt name would quietly match no job, or every job. */
static void lint_names(struct linter *linter, const struct submit_term *term, enum remark kind)
{
    struct config *config = linter->config;
    for (char **name = term->values; *name; name++) {
        if (strpbrk(*name, "*?") || names_include("NONE", *name))
            continue;
        if (names_include("class queue", term->field) && !config_has_class(config, *name))
            remark(config, term->line, kind, "class %s has no CLASSCFG line", *name);
        if (g_str_equal(term->field, "account") && config->accounts->has_members &&
            !account_find(config, *name))
            remark(config, term->line, kind, "there is no account %s", *name);
    }
}

void lint_submit_rule(struct linter *linter, const struct submit_rule *rule)
{
    for (size_t i = 0; i < rule->conditions.n_items; i++) {
        const struct submit_term *condition = rule->conditions.items[i];
        g_autoptr(GError) error = NULL;
        if (!rule_fields_check_condition(condition, &error))
            remark(linter->config, condition->line, REMARK_ERROR, "IF: %s", error->message);
        else if (condition->gres)
            lint_gres_name(linter, &(struct setting){.line = condition->line}, condition->gres);
        else
            lint_names(linter, condition, REMARK_WARNING);
    }
    for (size_t i = 0; i < rule->defaults.n_items; i++) {
        const struct submit_term *term = rule->defaults.items[i];
        g_autoptr(GError) error = NULL;
        if (rule_fields_check_default(term, &error))
            lint_names(linter, term, REMARK_SUSPECT);
        else
            remark(linter->config, term->line, REMARK_ERROR, "%s", error->message);
    }
}
