#include "tests/simulation/checks/answers.h"

#include "tests/simulation/checks/entry_checks.h"
#include "tests/simulation/world/tally.h"
#include "tests/simulation/world/world.h"

static uint64_t acknowledged_index;
static GSList *refused_names;

uint64_t answers_horizon(void)
{
    return acknowledged_index;
}

/* NULL unless it asks for something with a name. */
static const char *name_in(const Waka__Request *request)
{
    if (request->noun_case == WAKA__REQUEST__NOUN_JOB &&
        request->job->verb_case == WAKA__JOB_REQUEST__VERB_SUBMIT)
        return request->job->submit->spec->name;
    if (request->noun_case == WAKA__REQUEST__NOUN_RESERVATION &&
        request->reservation->verb_case == WAKA__RESERVATION_REQUEST__VERB_CREATE)
        return request->reservation->create->name;
    return NULL;
}

static void check_made(const char *name, const Waka__Reply *reply)
{
    const struct effect *effect = entry_checks_effect(name);
    if (!effect)
        breach("invariant 1: %s is acknowledged, and not committed", name);
    if (effect->job_id && effect->job_id != reply->job->submit->id)
        breach("invariant 1: %s is acknowledged under another job's id", name);
    acknowledged_index = MAX(acknowledged_index, effect->index);
    if (effect->job_id)
        tally("submissions acknowledged");
    else
        tally("reservations acknowledged");
}

static void check_cancelled(uint64_t id)
{
    const struct job *job = model_job(entry_checks_model(), id);
    if (job && !job->spec->array && job->status->state != WAKA__JOB_STATE__JOB_STATE_COMPLETED &&
        (!job->status->stop || job->status->stop->requeue))
        breach("invariant 1: job %s lives on after it was cancelled", job_label(id).text);
}

static bool lists(const Waka__JobPage *page, uint64_t id)
{
    for (size_t i = 0; i < page->n_jobs; i++)
        if (page->jobs[i]->id == id)
            return true;
    return false;
}

/* Even a stale read shows only what is committed. */
static void check_listing(const Waka__JobPage *page, uint64_t horizon)
{
    for (size_t i = 0; i < page->n_jobs; i++)
        if (!entry_checks_effect(page->jobs[i]->spec->name) && !job_is_member(page->jobs[i]->id))
            breach("a read shows %s, which is not committed", page->jobs[i]->spec->name);
    for_each_job (job, entry_checks_model()->jobs)
        if (!job_is_member(job->id) && entry_checks_effect(job->spec->name)->index <= horizon &&
            !lists(page, job->id))
            breach("a stale read: it lacks %s, which was acknowledged before it began",
                   job->spec->name);
    tally("listings checked");
}

static void check_success(const Waka__Request *request, uint64_t horizon, const Waka__Reply *reply)
{
    Waka__JobRequest__VerbCase verb =
        request->noun_case == WAKA__REQUEST__NOUN_JOB ? request->job->verb_case : 0;
    if (name_in(request))
        check_made(name_in(request), reply);
    else if (verb == WAKA__JOB_REQUEST__VERB_CANCEL)
        check_cancelled(request->job->cancel->id);
    else if (verb == WAKA__JOB_REQUEST__VERB_LIST)
        check_listing(reply->job->list, request->stale ? 0 : horizon);
    if (request->stale)
        return;
    if (reply->index > entry_checks_index())
        breach("invariant 1: a reply comes from entry %" PRIu64 ", which is not committed",
               reply->index);
    if (reply->index < horizon)
        breach("a stale read: it is of entry %" PRIu64 ", and %" PRIu64
               " was acknowledged before it began",
               reply->index, horizon);
    acknowledged_index = MAX(acknowledged_index, reply->index);
}

void answers_check(const Waka__Request *request, uint64_t horizon, const Waka__Reply *reply)
{
    if (reply->status == WAKA__STATUS__STATUS_OK)
        check_success(request, horizon, reply);
    else if (reply->status == WAKA__STATUS__STATUS_OUTCOME_UNKNOWN)
        tally("requests whose outcome is unknown");
    else if (name_in(request))
        refused_names = g_slist_prepend(refused_names, g_strdup(name_in(request)));
}

void answers_end(void)
{
    for (GSList *each = refused_names; each; each = each->next)
        if (entry_checks_effect(each->data))
            breach("invariant 1: %s was refused, and took effect", (char *)each->data);
    g_slist_free_full(refused_names, g_free);
}
