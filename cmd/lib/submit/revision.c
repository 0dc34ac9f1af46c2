/* The options are applied to a copy of the job, by the handlers that a submission uses, and the
 * patch names the fields that then differ. The whole copy is sent with it, since that is what a
 * leader of 0.1.0 goes by. */
#include "cmd/lib/submit/revision.h"

#include "cmd/lib/submit/dialect.h"
#include "cmd/lib/submit/paths.h"
#include "cmd/lib/submit/resources.h"
#include "sched/model/job_fields.h"
#include "sched/model/job_request.h"

/* What is asked for each node is had for each task while the tasks may go anywhere. So when they
 * begin or cease to, nothing tells which of the two was meant. */
static bool check_gres_is_clear(const struct submission *submission, const Waka__JobSpec *old,
                                GError **error)
{
    const Waka__Chunk *was = old->chunks[0], *is = submission->spec->chunks[0];
    const Waka__ResourceRequest *request = submission->request;
    const Waka__Chunk__Layout anywhere = WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    return !was->unit->n_gres || submission->names_gres || request->n_groups ||
           (request->per_task && request->per_task->n_gres) ||
           (request->per_job && request->per_job->n_gres) ||
           (was->layout == anywhere) == (is->layout == anywhere) ||
           job_size(old).units == job_size(submission->spec).units ||
           fail_usage(error,
                      "the job's %s could be meant for each task or for each node; ask for them "
                      "again with the new size",
                      was->unit->gres[0]->name);
}

/* A job whose size was not named keeps its chunks, with what its class added to them. */
static bool resize(struct submission *submission, const Waka__JobSpec *old, GError **error)
{
    struct arena *arena = submission->cli->arena;
    if (message_equal(submission->request, job_request_of(arena, old)))
        return true;
    submission->spec->request = submission->request;
    return job_request_expand(arena, submission->spec, error)
               ? check_gres_is_clear(submission, old, error)
               : as_usage_error(error);
}

static bool name_fields(struct submission *submission, const Waka__JobSpec *old, Waka__Alter *alter,
                        GError **error)
{
    Waka__JobSpec *spec = submission->spec;
    if (submission->umask)
        return fail_usage(error, "a job's umask cannot be changed");
    if (spec->array && (!old->array || !message_equal(spec->array->places, old->array->places)))
        return fail_usage(
            error, "-t can only change an array's limit, as in -t %%10; name members as 7[1-4]");
    for_each_job_field (field) {
        if (!job_field_differs(field, spec, old))
            continue;
        if (field->change == JOB_FIELD_FIXED)
            return fail_usage(error, "a job's %s cannot be changed", field->label);
        arena_append(submission->cli->arena, alter, fields, (char *)field->name);
    }
    if (spec->array)
        spec->array->n_exceptions = 0;
    alter->spec = spec;
    alter->dependencies = submission->submit.dependencies;
    return true;
}

bool revision_make(struct cli *cli, const Waka__JobSpec *spec, const struct arguments *arguments,
                   Waka__Alter *alter, GError **error)
{
    struct submission submission;
    submission_begin(&submission, cli, dialect_of_job(cli, spec));
    submission.spec = arena_keep(cli->arena, message_copy(spec), (GDestroyNotify)message_unref);
    submission.request = job_request_of(cli->arena, spec);
    submission.is_altering = true;
    resources_recall_list(&submission, spec->resource_list);
    resources_inherit(&submission);
    return submission_apply(&submission, arguments, 0, error) &&
           resources_finish(&submission, error) && resize(&submission, spec, error) &&
           paths_finish_streams(&submission, error) &&
           name_fields(&submission, spec, alter, error) &&
           (!g_str_equal(spec->user, cli->user) || paths_make_folders(&submission, error));
}
