#include "sched/rules/node/reach.h"

#include <string.h>

#include "proto/base/job_names.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "sched/lifecycle/run_end.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/plain_ids.h"
#include "sched/model/run_samples.h"

static bool is_active(const Waka__JobStatus *status)
{
    return status->state == STATE(RUNNING) || status->state == STATE(SUSPENDED);
}

static const struct job *find_own_job(const struct call *call, uint64_t id, GError **error)
{
    const struct job *job = model_job(call->model, id);
    if (!job)
        (void)fail(error, NOT_FOUND, "there is no job %s", job_label(id).text);
    else if (!g_str_equal(job->spec->user, call->caller->user))
        (void)fail(error, DENIED, "only its owner may reach job %s on its nodes",
                   job_label(id).text);
    else
        return job;
    return NULL;
}

static bool check_running(const struct job *job, GError **error)
{
    const Waka__Sisters *sisters = run_sisters(job->status);
    return (is_active(job->status) && !job->status->stop && !(sisters && sisters->script_ended)) ||
           fail(error, WRONG_STATE, "job %s is not running", job_label(job->id).text);
}

bool reach_spread(struct call *call, GError **error)
{
    const struct job *job = find_own_job(call, call->request->node->spread->id, error);
    if (!job || !check_running(job, error))
        return false;
    sisters_spread(call->draft, job);
    return true;
}

static void name_output(struct call *call, const struct job *job, Waka__Passage *passage)
{
    const char *node = job->status->n_shares ? job->status->shares[0]->node : NULL;
    struct job_stream stream = job_stream_on(call->arena, job->id, job->spec,
                                             passage->purpose == REACH(ERRORS) ? 'e' : 'o', node);
    passage->user = job->spec->user;
    passage->path = binary_of_string(stream.path);
    passage->name = binary_of_string(stream.name);
    passage->suffix = binary_of_string(stream.suffix);
}

static bool is_short_for(const char *word, const char *name)
{
    size_t length = strlen(word);
    return g_ascii_strncasecmp(word, name, length) == 0 && (!name[length] || name[length] == '.');
}

/* mpirun drops the domain from a node's name, and `hostname -f` may add one. */
static const char *node_meant(const struct call *call, const struct job *job, const char *word)
{
    for (size_t i = 0; i < job->status->n_shares && !model_node(call->model, word); i++) {
        const char *name = job->status->shares[i]->node;
        if (is_short_for(word, name) || is_short_for(name, word))
            return name;
    }
    return word;
}

bool reach_grant(struct call *call, GError **error)
{
    const Waka__Reach *reach = call->request->node->reach;
    uint64_t id =
        reach->purpose == REACH(STEPS) ? plain_id_of_one_job(call->model, reach->job) : reach->job;
    const struct job *job = find_own_job(call, id, error);
    if (!job)
        return false;
    if ((unsigned)reach->purpose > REACH(STEPS))
        return fail(error, UNSUPPORTED, "this server does not know that purpose");
    if (reach->purpose == REACH(STEPS) && !call_require_format(call, 2, "a step", error))
        return false;
    bool reads = reach->purpose == REACH(OUTPUT) || reach->purpose == REACH(ERRORS);
    if (!reads && !check_running(job, error))
        return false;
    if (!job->status->n_shares)
        return fail(error, WRONG_STATE, "job %s has not started", job_label(job->id).text);
    const char *name =
        reads || !*reach->node ? job->status->shares[0]->node : node_meant(call, job, reach->node);
    const struct node *node = model_node(call->model, name);
    if (node && !reads && !run_is_on(job, name) && !run_sisters(job->status))
        return fail(error, REFUSED, "job %s has not been spread to its other nodes",
                    job_label(job->id).text);
    if (!node || !(reads || run_is_on(job, name) || run_is_held_by(job, name)))
        return fail(error, INVALID, "job %s does not run on %.253s", job_label(job->id).text, name);
    if (node->record->lost || !*node->record->address)
        return fail(error, WRONG_STATE, "node %s is down", name);

    Waka__Passage *passage = arena_message(call->arena, waka__passage);
    passage->job = job->id;
    passage->attempt = job->status->attempt;
    passage->node = node->record->name;
    passage->address = node->record->address;
    passage->purpose = reach->purpose;
    if (reads)
        name_output(call, job, passage);
    oneof_set(call->reply->node, reach, passage);
    return true;
}

bool reach_top(struct call *call, GError **error)
{
    const struct job *job = call_own_job(call, call->request->node->top->id, LEVEL_ADMIN3,
                                         "watching another user's job", error);
    if (!job)
        return false;
    if (job->spec->array)
        return fail(error, WRONG_STATE, "job %s is an array; name a member that is running",
                    job_label(job->id).text);
    if (!is_active(job->status))
        return fail(error, WRONG_STATE, "job %s is not running", job_label(job->id).text);
    Waka__JobUse *use = arena_message(call->arena, waka__job_use);
    for (size_t i = 0; i < job->status->n_shares; i++) {
        Waka__JobUse__Part *part = arena_message(call->arena, waka__job_use__part);
        part->share = job->status->shares[i];
        int64_t heard_s = call->moment.now_s;
        part->sample = (Waka__RunSample *)run_samples_find(call->draft->samples, job,
                                                           part->share->node, &heard_s);
        part->age_s = MAX(call->moment.now_s - heard_s, 0);
        if (!g_str_equal(part->share->node, GLOBAL_NODE))
            arena_append(call->arena, use, parts, part);
    }
    oneof_set(call->reply->node, top, use);
    return true;
}
