/* The rule that starts a comparison of the replicas' states. Each replica then hashes its own
 * (cmd/wakad/cluster/consistency.h). */
#include "sched/rules/dispatch.h"

static bool check(struct call *call, GError **error)
{
    const Waka__Check *last = model_record(call->model, KEY(CHECK, 0, ""));
    Waka__Check *next = call_answer(call, integrity, check);
    next->number = last ? last->number + 1 : 1;
    next->time_s = call->moment.now_s;
    draft_put(call->draft, KEY(CHECK, 0, ""), next);
    return true;
}

const struct rule integrity_rules[] = {
    {VERB_CASE(INTEGRITY, CHECK), "comparing the replicas", RULE_WRITE, LEVEL_ADMIN2, check},
    {0},
};
