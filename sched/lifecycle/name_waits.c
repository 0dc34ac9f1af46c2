#include "sched/lifecycle/name_waits.h"

#include <string.h>

#include "sched/lifecycle/wait_rows.h"
#include "sched/model/unfinished.h"

#define WILDCARDS "*?"

GPtrArray *named_jobs(const struct model *model, const char *user, const char *pattern,
                      unsigned most)
{
    g_autofree char *prefix = g_strndup(pattern, strcspn(pattern, WILDCARDS));
    g_autoptr(GPatternSpec) compiled = g_pattern_spec_new(pattern);
    bool is_plain = g_str_equal(prefix, pattern);
    GPtrArray *jobs = g_ptr_array_new();
    for_each_job_from (job, unfinished_from_name(model, user, prefix)) {
        const char *name = job->spec->name;
        if (jobs->len == most || !g_str_equal(job->spec->user, user) ||
            !(is_plain ? g_str_equal(name, prefix) : g_str_has_prefix(name, prefix)))
            break;
        if (g_pattern_spec_match_string(compiled, name))
            g_ptr_array_add(jobs, (void *)job);
    }
    return jobs;
}

static GTreeNode *place_before(GTree *jobs, uint64_t id)
{
    GTreeNode *next = jobs_after(jobs, id - 1);
    return next ? g_tree_node_previous(next) : g_tree_node_last(jobs);
}

/* Members sort after every job's number, so the walk meets none. */
const struct job *named_before(const struct model *model, const char *user,
                               const Waka__Condition *condition, uint64_t id)
{
    const char *pattern = condition->name;
    if (condition->is_singleton || !strpbrk(pattern, WILDCARDS))
        return unfinished_last_named(model, user, pattern, id);
    g_autoptr(GPatternSpec) compiled = g_pattern_spec_new(pattern);
    GTree *const trees[] = {model->queued, model->active, model->arrays};
    const struct job *newest = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
        for (GTreeNode *place = place_before(trees[i], id); place;
             place = g_tree_node_previous(place)) {
            const struct job *job = g_tree_node_value(place);
            if (newest && job->id < newest->id)
                break;
            if (g_str_equal(job->spec->user, user) &&
                g_pattern_spec_match_string(compiled, job->spec->name))
                newest = job;
        }
    }
    return newest;
}

static bool matches(const Waka__Condition *condition, const char *name)
{
    return condition->is_singleton ? g_str_equal(condition->name, name)
                                   : g_pattern_match_simple(condition->name, name);
}

static const char *pattern_changed_by(const struct model *model, const struct job *waiting,
                                      const struct job *renamed, const char *name)
{
    for (uint32_t i = 0; waiting->status->unmet && i < waiting->spec->n_conditions; i++) {
        const Waka__Condition *condition = waiting->spec->conditions[i];
        if (*condition->name && renamed->id < condition->job && waits_is_unmet(model, waiting, i) &&
            matches(condition, renamed->spec->name) != matches(condition, name))
            return condition->name;
    }
    return NULL;
}

bool named_check_rename(const struct model *model, const struct job *job, const char *name,
                        GError **error)
{
    const char *user = job->spec->user;
    if (g_str_equal(job->spec->name, name) || !model_holdings(model, user).conditions_by_name)
        return true;
    for_each_job_from (waiting, unfinished_from_name(model, user, "")) {
        if (!g_str_equal(waiting->spec->user, user))
            break;
        const char *pattern = pattern_changed_by(model, waiting, job, name);
        if (pattern)
            return fail(error, WRONG_STATE,
                        "job %s waits for every older job called %s, and this new name would "
                        "change which those are",
                        job_label(waiting->id).text, pattern);
    }
    return true;
}
