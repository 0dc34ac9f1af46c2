#include "sched/rules/job/rules.h"

const struct rule job_rules[] = {
    {VERB_CASE(JOB, SUBMIT), "submitting a job", RULE_WRITE, LEVEL_USER, jobs_submit},
    {VERB_CASE(JOB, LIST), "listing jobs", RULE_READ, LEVEL_USER, jobs_list},
    {VERB_CASE(JOB, SCRIPT), "reading a script", RULE_READ, LEVEL_USER, jobs_script},
    {VERB_CASE(JOB, CANCEL), "cancelling a job", RULE_WRITE, LEVEL_USER, jobs_cancel},
    {VERB_CASE(JOB, HOLD), "holding a job", RULE_WRITE, LEVEL_USER, jobs_hold},
    {VERB_CASE(JOB, RELEASE), "releasing a job", RULE_WRITE, LEVEL_USER, jobs_release},
    {VERB_CASE(JOB, SUMMARY), "counting jobs", RULE_REPORT, LEVEL_USER, jobs_summarise},
    {VERB_CASE(JOB, CLASSES), "listing classes", RULE_READ, LEVEL_USER, jobs_list_classes},
    {VERB_CASE(JOB, ALTER), "altering a job", RULE_WRITE, LEVEL_USER, jobs_alter},
    {VERB_CASE(JOB, RERUN), "rerunning a job", RULE_WRITE, LEVEL_USER, jobs_rerun},
    {VERB_CASE(JOB, RERUN_MEMBERS), "rerunning a job", RULE_WRITE, LEVEL_USER, jobs_rerun_members},
    {VERB_CASE(JOB, SIGNAL), "signalling a job", RULE_WRITE, LEVEL_USER, jobs_signal},
    {VERB_CASE(JOB, SUSPEND), "suspending a job", RULE_WRITE, LEVEL_ADMIN2, jobs_suspend},
    {VERB_CASE(JOB, RESUME), "resuming a job", RULE_WRITE, LEVEL_ADMIN2, jobs_resume},
    {VERB_CASE(JOB, PAUSE), "pausing the scheduler", RULE_WRITE, LEVEL_ADMIN1, jobs_set_pause},
    {VERB_CASE(JOB, UNPAUSE), "resuming the scheduler", RULE_WRITE, LEVEL_ADMIN1, jobs_set_pause},
    {0},
};
