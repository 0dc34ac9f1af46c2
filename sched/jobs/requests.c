#include "sched/jobs/requests.h"

const struct rule job_rules[] = {
    {WAKA__JOB_REQUEST__VERB_SUBMIT, "submitting a job", RULE_WRITE, LEVEL_USER, jobs_submit},
    {WAKA__JOB_REQUEST__VERB_LIST, "listing jobs", RULE_READ, LEVEL_USER, jobs_list},
    {WAKA__JOB_REQUEST__VERB_SCRIPT, "reading a script", RULE_READ, LEVEL_USER, jobs_script},
    {WAKA__JOB_REQUEST__VERB_CANCEL, "cancelling a job", RULE_WRITE, LEVEL_USER, jobs_cancel},
    {WAKA__JOB_REQUEST__VERB_HOLD, "holding a job", RULE_WRITE, LEVEL_USER, jobs_hold},
    {WAKA__JOB_REQUEST__VERB_RELEASE, "releasing a job", RULE_WRITE, LEVEL_USER, jobs_release},
    {WAKA__JOB_REQUEST__VERB_SUMMARY, "counting jobs", RULE_READ, LEVEL_USER, jobs_summarise},
    {0},
};
