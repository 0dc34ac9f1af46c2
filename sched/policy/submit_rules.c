#include "sched/policy/submit_rules.h"

#include "sched/model/job_fields.h"
#include "sched/model/split.h"
#include "sched/policy/class_sizes.h"
#include "sched/policy/groups.h"
#include "sched/policy/membership.h"
#include "sched/policy/rule_fields.h"

static bool matches(const struct config *config, const struct submit_rule *rule,
                    const Waka__JobSpec *spec, const Waka__JobSpec *asked)
{
    for (size_t i = 0; i < rule->conditions.n_items; i++)
        if (!rule_fields_test(config, rule->conditions.items[i], spec, asked))
            return false;
    return true;
}

static bool applies(const struct call *call, const struct submit_rule *rule,
                    const Waka__JobSpec *spec, const Waka__JobSpec *asked, const Waka__JobSpec *old)
{
    const struct config *config = call->model->config;
    return matches(config, rule, spec, asked) &&
           (!old || !matches(config, rule, old, old) || job_fields_ask_for_more(spec, old));
}

static void warn(struct call *call, const struct submit_rule *rule)
{
    if (rule->warning)
        call_warn(call, "%s", rule->warning);
}

/* The job with the groups, class and account that it would get if no rule gave it any. */
static Waka__JobSpec with_credentials(const struct call *call, Waka__JobSpec spec)
{
    groups_take(call, &spec);
    if (!*spec.queue)
        spec.queue = (char *)call->model->config->default_class;
    if (!*spec.account)
        spec.account = (char *)membership_default(call->model, &spec, call->moment.now_s);
    return spec;
}

void submit_rules_give_defaults(struct call *call, Waka__JobSpec *spec, const Waka__JobSpec *old)
{
    const GPtrArray *rules = call->model->config->submit_rules;
    if (!rules->len)
        return;
    const Waka__JobSpec asked = *spec;
    Waka__JobSpec seen = with_credentials(call, *spec);
    for (unsigned i = 0; i < rules->len; i++) {
        const struct submit_rule *rule = rules->pdata[i];
        if (!rule->defaults.n_items || !applies(call, rule, &seen, &asked, old))
            continue;
        bool has_given = false;
        for (size_t j = 0; j < rule->defaults.n_items; j++)
            has_given |= rule_fields_give_default(call, rule->defaults.items[j], spec);
        if (has_given) {
            warn(call, rule);
            seen = with_credentials(call, *spec);
        }
    }
}

bool submit_rules_judge(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *asked,
                        const Waka__JobSpec *old, GError **error)
{
    const GPtrArray *rules = call->model->config->submit_rules;
    Waka__JobSpec largest =
        rules->len && job_split(spec) ? class_sizes_extreme(call, spec, true) : *spec;
    bool may_grow = largest.chunks != spec->chunks && (!old || job_fields_ask_for_more(spec, old));
    for (unsigned i = 0; i < rules->len; i++) {
        const struct submit_rule *rule = rules->pdata[i];
        if (rule->refusal && applies(call, rule, spec, asked, old))
            return fail(error, REFUSED, "%s (submit rule %s)", rule->refusal, rule->name);
        if (rule->refusal && may_grow && matches(call->model->config, rule, &largest, asked))
            return fail(error, REFUSED, "%s (submit rule %s, on the most that the job could get)",
                        rule->refusal, rule->name);
    }
    for (unsigned i = 0; i < rules->len; i++) {
        const struct submit_rule *rule = rules->pdata[i];
        if (rule->warning && !rule->defaults.n_items && applies(call, rule, spec, asked, old))
            warn(call, rule);
    }
    return true;
}
