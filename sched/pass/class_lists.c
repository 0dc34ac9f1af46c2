#include "sched/pass/class_lists.h"

#include "sched/pass/eligibility.h"

static struct sched_job *lead_of(const struct pass *pass, struct sched_job *first)
{
    struct sched_job *job = first;
    do {
        if (!job->demand.policy->class->stopped && eligibility_could_ever_run(pass->map, job))
            return job;
    } while ((job = job->next_class) != first);
    return first;
}

void class_lists_choose_leads(struct pass *pass)
{
    for (unsigned i = 0; i < pass->with_class_lists->len; i++) {
        struct sched_job *lead = lead_of(pass, pass->with_class_lists->pdata[i]);
        lead->is_spare = false;
        for (struct sched_job *other = lead->next_class; other != lead; other = other->next_class)
            other->is_spare = other->verdict.counted = true;
    }
}

void class_lists_settle(struct sched_job *job)
{
    for (struct sched_job *other = job->next_class; other && other != job;
         other = other->next_class)
        other->verdict.settled = other->verdict.is_superseded = true;
}

const struct sched_job *class_lists_speaker(const struct sched_job *job)
{
    if (!job->next_class)
        return job;
    bool is_decided = job->verdict.is_superseded || job->next_class->verdict.is_superseded;
    while (is_decided ? job->verdict.is_superseded : job->is_spare)
        job = job->next_class;
    return job;
}
