/* Whether a node can be given jobs: now, soon, or not at all.
 *
 *     in service ---+--- in doubt: it is silent, or its agent has only just started
 *                   `--- planned on ---+--- takes jobs
 *                                      `--- is starting: powered down, rebooting or checking hooks
 *
 * The pass keeps places on a node that is starting, since it will be back within a time limit. */
#pragma once

#include "sched/model/model.h"

static inline bool node_in_service(const struct node *node)
{
    return !node->record->lost && !node->record->offline && !*node->profile->shortfall;
}

static inline bool node_has_power_state(const struct node *node, Waka__NodePower__State state)
{
    return node->record->power && node->record->power->state == state;
}

static inline bool node_is_in_stage(const struct node *node, Waka__NodeReboot__Stage stage)
{
    return node->record->reboot && node->record->reboot->stage == stage;
}

/* Whether it has been told to power down or to reboot, so that its silence is no fault. */
static inline bool node_is_away(const struct node *node)
{
    return (node->record->power && !node_has_power_state(node, POWER(FAILED))) ||
           node_is_in_stage(node, REBOOT_STAGE(REBOOTING));
}

/* Whether it is in service, but not known to be well just now. That should soon change. */
static inline bool node_is_in_doubt(const struct node *node)
{
    return node_in_service(node) && !node_is_away(node) &&
           (node->record->silent || node->record->unchecked);
}

static inline bool node_is_planned_on(const struct node *node)
{
    return node_in_service(node) && !node_is_in_doubt(node);
}

static inline bool node_has_checked_programs(const struct node *node)
{
    return node->record->checked_programs == node->profile->programs;
}

static inline bool node_takes_jobs(const struct node *node)
{
    return node_is_planned_on(node) && !node_is_away(node) && node_has_checked_programs(node);
}

/* A suspension that is under way is left out, since nobody knows its length. */
static inline int64_t node_job_end_s(const struct job *job)
{
    return job->status->started_s + job->status->suspended_s + job->spec->walltime_s;
}

/* When the last of its jobs reaches its walltime; 0 if it has none. */
static inline int64_t node_busy_until_s(const struct node *node)
{
    int64_t until_s = 0;
    for (unsigned i = 0; i < node->tenants->len; i++) {
        const struct job *job = g_array_index(node->tenants, struct node_job, i).job;
        until_s = MAX(until_s, node_job_end_s(job));
    }
    return until_s;
}
