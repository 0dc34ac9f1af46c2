#include "sched/rules/job/rules.h"

const struct rule job_rules[] = {
    {WAKA__JOB_REQUEST__VERB_SUBMIT, "submitting a job", RULE_WRITE, LEVEL_USER, jobs_submit},
    {WAKA__JOB_REQUEST__VERB_LIST, "listing jobs", RULE_READ, LEVEL_USER, jobs_list},
    {WAKA__JOB_REQUEST__VERB_SCRIPT, "reading a script", RULE_READ, LEVEL_USER, jobs_script},
    {WAKA__JOB_REQUEST__VERB_CANCEL, "cancelling a job", RULE_WRITE, LEVEL_USER, jobs_cancel},
    {WAKA__JOB_REQUEST__VERB_HOLD, "holding a job", RULE_WRITE, LEVEL_USER, jobs_hold},
    {WAKA__JOB_REQUEST__VERB_RELEASE, "releasing a job", RULE_WRITE, LEVEL_USER, jobs_release},
    {WAKA__JOB_REQUEST__VERB_SUMMARY, "counting jobs", RULE_REPORT, LEVEL_USER, jobs_summarise},
    {WAKA__JOB_REQUEST__VERB_ALTER, "altering a job", RULE_WRITE, LEVEL_USER, jobs_alter},
    {WAKA__JOB_REQUEST__VERB_RERUN, "rerunning a job", RULE_WRITE, LEVEL_USER, jobs_rerun},
    {WAKA__JOB_REQUEST__VERB_SIGNAL, "signalling a job", RULE_WRITE, LEVEL_USER, jobs_signal},
    {WAKA__JOB_REQUEST__VERB_SUSPEND, "suspending a job", RULE_WRITE, LEVEL_ADMIN2, jobs_suspend},
    {WAKA__JOB_REQUEST__VERB_RESUME, "resuming a job", RULE_WRITE, LEVEL_ADMIN2, jobs_resume},
    {WAKA__JOB_REQUEST__VERB_PAUSE, "pausing the scheduler", RULE_WRITE, LEVEL_ADMIN1,
     jobs_set_pause},
    {WAKA__JOB_REQUEST__VERB_UNPAUSE, "resuming the scheduler", RULE_WRITE, LEVEL_ADMIN1,
     jobs_set_pause},
    {0},
};
