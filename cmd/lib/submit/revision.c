/* What `alter` makes of a job: it changes what the options name, and nothing else.
 *
 * A job's chunks come from all of its resources together: `mem` is spread over `nodes`. So when one
 * of them is named, those in the job's resource list are read again. The list may not tell all,
 * as for a job that came through the protocol, and what it leaves out is taken from the chunks. */
#include <string.h>

#include "cmd/lib/submit/submission.h"
#include "sched/model/job.h"

static void *copy_of(struct arena *arena, const void *message)
{
    const ProtobufCMessage *base = message;
    return base ? arena_keep(arena, g_memdup2(base, base->descriptor->sizeof_message), g_free)
                : NULL;
}

static void begin_revision(struct submission *submission, struct cli *cli,
                           const Waka__JobSpec *spec)
{
    submission_begin(submission, cli);
    Waka__JobSpec *revised = submission->spec;
    *revised = *spec;
    revised->launch = copy_of(cli->arena, spec->launch);
    revised->mail = copy_of(cli->arena, spec->mail);
    revised->array = copy_of(cli->arena, spec->array);
    if (revised->array)
        revised->array->n_exceptions = 0;
    revised->n_tokens = 0;
    revised->tokens = NULL;
    for (size_t i = 0; i < spec->n_tokens; i++)
        arena_append(cli->arena, revised, tokens, copy_of(cli->arena, spec->tokens[i]));
    submission_recall_resources(submission, spec->resource_list);
}

static bool is_asked_anew(const struct submission *submission, const Waka__Gres *gres)
{
    const Waka__JobSpec *spec = submission->spec;
    for (size_t i = 0; i < spec->n_tokens; i++)
        if (g_ascii_strcasecmp(spec->tokens[i]->name, gres->name) == 0)
            return true;
    return g_str_equal(gres->name, "gpus") && strstr(spec->resource_list, "gpu");
}

/* Gives `chunk` the generic resources and features of `old` that the list says nothing of. */
static void keep_unlisted(struct submission *submission, Waka__Chunk *chunk, const Waka__Chunk *old)
{
    struct arena *arena = submission->cli->arena;
    for (size_t i = 0; i < old->unit->n_gres; i++)
        if (!is_asked_anew(submission, old->unit->gres[i]))
            arena_append(arena, chunk->unit, gres, old->unit->gres[i]);
    for (size_t i = 0; i < old->n_features && !submission->wishes.features; i++)
        arena_append(arena, chunk, features, old->features[i]);
}

static bool lists_memory(const struct submission *submission)
{
    return strstr(submission->spec->resource_list, "mem=");
}

/* New hosts take the place of the old ones, whose chunks are then one. */
static void keep_shape(struct submission *submission, const Waka__JobSpec *spec)
{
    struct wishes *wishes = &submission->wishes;
    bool joins = wishes->hosts && *spec->chunks[0]->host;
    for (size_t i = 0; i < (joins ? 1 : spec->n_chunks); i++) {
        const Waka__Chunk *old = spec->chunks[i];
        Waka__Chunk *chunk =
            shape_add_chunk(submission, joins ? job_size(spec).units : old->count,
                            wishes->shape.tasks_per_node ?: old->unit->procs, old->layout);
        chunk->host = joins ? "" : old->host;
        chunk->unit->memory_mb = lists_memory(submission) ? 0 : old->unit->memory_mb;
        keep_unlisted(submission, chunk, old);
    }
}

static bool has_shape(const struct wishes *wishes)
{
    return wishes->shape.n_chunks || wishes->shape.procs || wishes->shape.ncpus;
}

/* `listed` is what the old list came to. */
static bool resize(struct submission *submission, const Waka__JobSpec *spec,
                   const struct wishes *listed, GError **error)
{
    struct wishes *wishes = &submission->wishes;
    if (!has_shape(wishes)) {
        if (wishes->hosts == listed->hosts)
            wishes->hosts = NULL;
        keep_shape(submission, spec);
        return shape_finish(submission, error);
    }
    if (!lists_memory(submission))
        wishes->memory.job_mb = job_size(spec).memory_mb;
    if (!shape_finish(submission, error))
        return false;
    for (size_t i = 0; i < submission->spec->n_chunks && !has_shape(listed); i++)
        keep_unlisted(submission, submission->spec->chunks[i], spec->chunks[0]);
    return true;
}

static bool check_revision(const struct submission *submission, const Waka__JobSpec *spec,
                           GError **error)
{
    const Waka__JobSpec *revised = submission->spec;
    if (submission->umask)
        return fail_usage(error, "a job's umask cannot be changed");
    if (!g_str_equal(revised->group, spec->group))
        return fail_usage(error, "a job's group cannot be changed");
    return !revised->array || (spec->array && revised->array->places == spec->array->places) ||
           fail_usage(error,
                      "-t can only change an array's limit, as in -t %%10; name members as 7[1-4]");
}

bool submission_revise(struct submission *submission, struct cli *cli, const Waka__JobSpec *spec,
                       const struct arguments *arguments, GError **error)
{
    begin_revision(submission, cli, spec);
    struct wishes listed = submission->wishes;
    if (!submission_apply(submission, arguments, error) ||
        !submission_list_resources(submission, error))
        return false;
    if (!submission->is_sized) {
        submission->spec->n_tokens = spec->n_tokens;
        submission->spec->tokens = spec->tokens;
    } else if (!resize(submission, spec, &listed, error)) {
        return false;
    }
    return paths_finish_streams(submission, error) && check_revision(submission, spec, error) &&
           (!g_str_equal(spec->user, cli->user) || paths_make_folders(submission, error));
}
