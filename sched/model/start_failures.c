#include "sched/model/start_failures.h"

#include "proto/base/exit_status.h"
#include "proto/base/loops.h"
#include "sched/model/selector.h"

bool start_has_failed(const struct job *job, const Waka__RunReport *report)
{
    int status = report->exit_status;
    /* A profile can do anything, for any time, so that is charged and not repeated. */
    if (status == RUN_NOT_STARTED && g_str_has_prefix(report->note, PROFILE_EXITED_NOTE))
        return false;
    /* An interactive job also gets this status if its owner stays away, and nobody waits for a
     * second try. */
    if (status == RUN_NOT_STARTED)
        return !job->spec->launch || !job->spec->launch->interactive;
    return status == RUN_RETRY_START || status == RUN_NOT_EXECUTABLE || status == RUN_NO_OUTPUT;
}

char *start_failed_on(const Waka__JobStatus *status)
{
    return status->sisters && *status->sisters->failed_on ? status->sisters->failed_on
                                                          : status->shares[0]->node;
}

const struct node *start_failure_node(const struct model *model, const Waka__StartFailure *failure)
{
    const struct node *node = model_node(model, failure->node);
    return node && node->record->repairs == failure->repairs ? node : NULL;
}

/* A node that has since left service says nothing about the job. */
static bool counts_against_job(const struct model *model, const Waka__StartFailure *failure)
{
    const struct node *node = start_failure_node(model, failure);
    return node && node_in_service(node);
}

static bool has_failed_on(const struct model *model, const Waka__JobStatus *status,
                          const struct node *node)
{
    for (size_t i = 0; i < status->n_start_failures; i++)
        if (start_failure_node(model, status->start_failures[i]) == node)
            return true;
    return false;
}

bool start_has_other_node(const struct model *model, const struct job *job)
{
    const Waka__JobStatus *status = job->status;
    const struct node *present = model_node(model, start_failed_on(status));
    if (!present || !node_in_service(present) || present->record->silent)
        return true;
    unsigned failures = 1;
    for (size_t i = 0; i < status->n_start_failures; i++)
        failures += counts_against_job(model, status->start_failures[i]);
    if (failures >= START_FAILURES_MAX || has_failed_on(model, status, present))
        return false;
    for_each_pointer (const struct node, node, model->nodes)
        if (node != present && node_in_service(node) && !has_failed_on(model, status, node))
            return true;
    return false;
}

void start_failure_add(struct arena *arena, const struct model *model, Waka__JobStatus *status,
                       const char *reason)
{
    const Waka__JobStatus before = *status;
    status->n_start_failures = 0;
    status->start_failures = NULL;
    for (size_t i = 0; i < before.n_start_failures; i++)
        if (counts_against_job(model, before.start_failures[i]))
            arena_append(arena, status, start_failures, before.start_failures[i]);

    Waka__StartFailure *failure = arena_add(arena, status, start_failures);
    failure->node = start_failed_on(status);
    failure->reason = (char *)reason;
    const struct node *node = model_node(model, failure->node);
    failure->repairs = node ? node->record->repairs : 0;
}
