/* The one request about history that needs the leader. The rest are cmd/wakad/history's. */
#include "sched/rules/dispatch.h"

/* The answer is the index that every reply has. */
static bool tell_present(struct call *call, GError **error)
{
    return true;
}

const struct rule history_rules[] = {
    {VERB_CASE(HISTORY, PRESENT), "reading history", RULE_READ, LEVEL_USER, tell_present},
    {0},
};
