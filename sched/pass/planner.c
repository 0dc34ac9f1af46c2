#include "sched/pass/planner.h"
#include "sched/rules/rules.h"

const struct rule queue_rules[] = {{0}};

struct planner {
    struct model *model;
};

struct planner *planner_new(struct model *model)
{
    struct planner *planner = g_new0(struct planner, 1);
    planner->model = model;
    return planner;
}

void planner_free(struct planner *planner)
{
    model_free(planner->model);
    g_free(planner);
}

const struct model *planner_model(const struct planner *planner)
{
    return planner->model;
}

void planner_update(struct planner *planner, struct key key, const void *record)
{
    model_apply(planner->model, key, record);
}

const Waka__Plan *planner_pass(struct planner *planner, struct moment moment, int64_t *next_pass_s)
{
    *next_pass_s = NEVER_S;
    return NULL;
}

void plan_commit(struct draft *draft, const Waka__Plan *plan)
{
}
