/* The table of rules on policy, and those that change a queued job's priority or QOS. */
#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/policy/priority.h"
#include "sched/rules/job/alter.h"
#include "sched/rules/policy/reports.h"

#define QOS_NAME_BYTES_MAX 64

static const struct job *queued_job(const struct call *call, uint64_t id, const char *action,
                                    GError **error)
{
    const struct job *job = call_own_job(call, id, LEVEL_ADMIN2, action, error);
    if (job && job->status->state != STATE(QUEUED))
        return fail_null(error, WRONG_STATE, "job %s is not waiting in the queue",
                         job_label(id).text);
    return job;
}

static bool set_priority(struct call *call, GError **error)
{
    const Waka__SetPriority *asked = call->request->policy->set_priority;
    int least = asked->relative ? -PRIORITY_MAX : 0;
    if (asked->priority < least || asked->priority > PRIORITY_MAX)
        return fail(error, INVALID, "the priority must be from %d to %d", least, PRIORITY_MAX);
    const struct job *job = queued_job(call, asked->id, "setting a priority", error);
    if (!job)
        return false;
    bool lowers = asked->relative && asked->priority <= MIN(job->status->priority_offset, 0);
    if (!lowers && !call_require(call, LEVEL_ADMIN2, "raising a priority", error))
        return false;

    Waka__JobStatus status = *job->status;
    status.system_priority = asked->relative ? 0 : asked->priority;
    status.priority_offset = asked->relative ? asked->priority : 0;
    draft_job_event(call->draft, EVENT_JOB_CHANGED, job->id, "%s priority %" PRId64,
                    asked->relative ? "relative" : "system", asked->priority);
    draft_put(call->draft, KEY(JOB_STATUS, job->id, ""), &status);
    return true;
}

/* An administrator may give a job any QOS that the configuration names. */
static bool set_qos(struct call *call, GError **error)
{
    const Waka__SetQos *asked = call->request->policy->set_qos;
    if (!*asked->qos || strlen(asked->qos) > QOS_NAME_BYTES_MAX)
        return fail(error, INVALID, "a QOS has a name of 1 to %d bytes", QOS_NAME_BYTES_MAX);
    const struct job *job = queued_job(call, asked->id, "changing another user's job", error);
    return job && job_set_qos(call, job, asked->qos, error);
}

const struct rule policy_rules[] = {
    {VERB_CASE(POLICY, QUOTA), "showing limits", RULE_REPORT, LEVEL_USER, report_quota},
    {VERB_CASE(POLICY, PRIORITIES), "showing priorities", RULE_REPORT, LEVEL_USER,
     report_priorities},
    {VERB_CASE(POLICY, FAIRSHARE), "showing fairshare", RULE_REPORT, LEVEL_USER, report_fairshare},
    {VERB_CASE(POLICY, ASSOCIATIONS), "showing associations", RULE_REPORT, LEVEL_USER,
     report_associations},
    {VERB_CASE(POLICY, SET_PRIORITY), "setting a priority", RULE_WRITE, LEVEL_USER, set_priority},
    {VERB_CASE(POLICY, SET_QOS), "changing a QOS", RULE_WRITE, LEVEL_USER, set_qos},
    {0},
};
