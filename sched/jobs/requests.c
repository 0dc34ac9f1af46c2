#include "sched/rules/chores.h"
#include "sched/rules/rules.h"

const struct rule job_rules[] = {{0}};

static int64_t due_s(const struct model *model, struct moment moment)
{
    return NEVER_S;
}

const struct chore job_chore = {due_s, NULL};
