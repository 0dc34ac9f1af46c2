#include "sched/rules/job/site_checks.h"

#include "proto/base/idioms.h"
#include "sched/policy/class_sizes.h"
#include "sched/policy/submit_rules.h"

struct filter_verdict *filter_verdict_new(void)
{
    return new_struct(struct filter_verdict, .warnings = g_ptr_array_new_with_free_func(g_free));
}

void filter_verdict_free(struct filter_verdict *verdict)
{
    message_unref(verdict->spec);
    message_unref(verdict->old);
    message_unref(verdict->largest);
    g_clear_error(&verdict->refusal);
    g_ptr_array_unref(verdict->warnings);
    g_free(verdict);
}

/* Takes `refusal`. */
static bool overrule(struct call *call, GError *refusal, GError **error)
{
    const Waka__Request *request = call->request;
    if (request->noun_case != NOUN(JOB) || request->job->verb_case != VERB_CASE(JOB, ALTER) ||
        !request->job->alter->force || !call_require(call, LEVEL_ADMIN2, "--force", NULL)) {
        g_propagate_error(error, refusal);
        return false;
    }
    call_warn(call, "%s", refusal->message);
    g_error_free(refusal);
    return true;
}

static bool show_job(const struct call *call, struct filter_verdict *verdict,
                     const Waka__JobSpec *spec, const struct job *job, GError **error)
{
    Waka__JobSpec largest = class_sizes_extreme(call, spec, true);
    verdict->largest = message_copy(&largest);
    verdict->spec = message_copy(spec);
    verdict->old = job ? message_copy(job->spec) : NULL;
    verdict->id = job ? job->id : 0;
    return fail(error, REFUSED, "the submit filter has not answered");
}

static bool is_same_job(const Waka__JobSpec *spec, const Waka__JobSpec *shown)
{
    Waka__JobSpec dated = *spec;
    dated.submitted_s = shown->submitted_s;
    return message_equal(&dated, shown);
}

static bool take_answer(struct call *call, const struct filter_verdict *verdict,
                        const Waka__JobSpec *spec, GError **error)
{
    if (!verdict->spec || !is_same_job(spec, verdict->spec))
        return fail(error, WRONG_STATE,
                    "the job or the cluster changed while the submit filter was asked; try again");
    for (unsigned i = 0; i < verdict->warnings->len; i++)
        call_warn(call, "%s", (const char *)verdict->warnings->pdata[i]);
    return !verdict->refusal || overrule(call, g_error_copy(verdict->refusal), error);
}

/* A member counts as one of its array, or rules on `members` could be passed one at a time. */
static bool judge(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *asked,
                  const struct job *job, GError **error)
{
    if (!job || !job_is_member(job->id))
        return submit_rules_judge(call, spec, asked, job ? job->spec : NULL, error);
    Waka__JobSpec member = *spec, member_asked = *asked, old = *job->spec;
    member.array = member_asked.array = old.array =
        model_job(call->model, job_number(job->id))->spec->array;
    return submit_rules_judge(call, &member, &member_asked, &old, error);
}

bool site_checks_pass(struct call *call, const Waka__JobSpec *spec, const Waka__JobSpec *asked,
                      const struct job *job, GError **error)
{
    GError *refusal = NULL;
    if (!judge(call, spec, asked, job, &refusal) && !overrule(call, refusal, error))
        return false;
    struct filter_verdict *verdict = call->prepared;
    if (!verdict)
        return true;
    return verdict->is_answered ? take_answer(call, verdict, spec, error)
                                : show_job(call, verdict, spec, job, error);
}
