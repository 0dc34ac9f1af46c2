/* The grammars of Torque's `nodes` and PBS Pro's `select`. Each term becomes a group of the
 * request.
 *
 *     nodes=2:ppn=8:fast+n7:gpus=1#excl
 *     select=2:ncpus=8:mem=4gb:mpiprocs=1
 *
 * Torque makes no difference between a host and a feature, so a word that begins a term is taken
 * for a host, a later one for a feature, and the leader puts right whichever is the other. */

#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/resources.h"
#include "sched/model/job_request.h"
#include "sched/resource/gres.h"

#define COMMA_HINT "; a comma goes between resources"

static Waka__Chunk *present_group(const struct submission *submission)
{
    return submission->request->groups[submission->request->n_groups - 1];
}

static bool read_procs(struct submission *submission, const char *value, GError **error)
{
    return submission_read_count(submission->option->name, value, JOB_PROCS_MAX,
                                 &present_group(submission)->unit->procs, error);
}

static bool read_gpus(struct submission *submission, const char *value, GError **error)
{
    uint32_t count = 0;
    if (g_ascii_isalpha(*value))
        return fail_usage(error, "here gpus must be a number; for a type, write -l gpus=TYPE:N");
    if (!g_str_equal(value, "0") &&
        !submission_read_count("gpus", value, JOB_GRES_COUNT_MAX, &count, error))
        return false;
    Waka__Resources *unit = present_group(submission)->unit;
    resources_forget_gres(submission, GRES_GPUS);
    resources_set_gres(submission, &unit->gres, &unit->n_gres, GRES_GPUS, count);
    return true;
}

static bool read_memory(struct submission *submission, const char *value, GError **error)
{
    resources_forget_job_memory(submission);
    return resources_read_size(submission, value, &present_group(submission)->unit->memory_mb,
                               error);
}

static bool read_host(struct submission *submission, const char *value, GError **error)
{
    present_group(submission)->host = (char *)value;
    return true;
}

static bool read_tasks(struct submission *submission, const char *value, GError **error)
{
    if (g_str_equal(value, "0")) {
        submission_warn_no_effect(submission, "mpiprocs=0", "every node is in PBS_NODEFILE");
        return true;
    }
    return submission_read_count("mpiprocs", value, JOB_PROCS_MAX,
                                 &present_group(submission)->tasks, error);
}

/* The script runs in the first chunk. */
static bool read_threads(struct submission *submission, const char *value, GError **error)
{
    uint32_t threads;
    if (!submission_read_count("ompthreads", value, JOB_PROCS_MAX, &threads, error))
        return false;
    if (submission->is_altering)
        submission_warn_no_effect(submission, "ompthreads", "a job's variables cannot be changed");
    else if (submission->request->n_groups == 1)
        environment_add(submission, "OMP_NUM_THREADS", value);
    return true;
}

const struct option_spec torque_chunk_keys[] = {
    {0, "ppn", "N", "processors for each node or chunk", read_procs},
    {0, "ncpus", "N", "as ppn", read_procs},
    {0, "gpus", "N", "GPUs for each", read_gpus},
    {0, "ngpus", .same_as = "gpus"},
    {0, "mem", "SIZE", "memory for each", read_memory},
    {0, "pmem", "SIZE", "memory for each processor of the job", resources_read_memory_per_proc},
    {0, "host", "NAME", "the one node that will do", read_host},
    {0, "vnode", .same_as = "host"},
    {0, "mpiprocs", "N", "lines in PBS_NODEFILE for each", read_tasks},
    {0, "ompthreads", "N", "in the first term, sets OMP_NUM_THREADS", read_threads},
    {0, "mics", .lacking = "MIC cards but as a generic resource; use gres"},
    {0},
};

static bool is_number(const char *text)
{
    return !text[strspn(text, "-.0123456789")];
}

static bool is_gpu_mode(const Waka__Chunk *group, const char *part)
{
    static const char *const modes[] = {
        "exclusive_process", "exclusive_thread", "exclusive", "shared",
        "default",           "reseterr",         NULL};
    return group->unit->n_gres && g_strv_contains(modes, part);
}

static bool read_part(struct submission *submission, char *part, bool is_select, GError **error)
{
    const char *key = submission_before(submission, part, "="), *equals = strchr(part, '=');
    const struct option_spec *row = equals ? resources_find(torque_chunk_keys, key) : NULL;
    if (row)
        return submission_apply_row(submission, row, key, equals + 1, error);
    if (is_select)
        return fail_usage(
            error, "'%s' does not fit the form COUNT[:ncpus=N][:mem=SIZE][:ngpus=N][:host=NAME]",
            part);
    if (strpbrk(part, "=; ") || is_number(part))
        return fail_usage(
            error, "'%s' does not fit the form COUNT|HOST[:ppn=N][:gpus=N][:FEATURE]" COMMA_HINT,
            part);
    if (is_gpu_mode(present_group(submission), part))
        submission_warn_no_effect(submission, part,
                                  "a GPU is given to one job, in the mode it has");
    else
        arena_append(submission->cli->arena, present_group(submission), features, part);
    return true;
}

static bool read_term(struct submission *submission, const char *term, bool is_select,
                      GError **error)
{
    struct arena *arena = submission->cli->arena;
    Waka__Chunk *group =
        is_select ? job_request_new_chunk(arena, 1, 1, WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
                  : job_request_new_chunk(arena, 1, 0, WAKA__CHUNK__LAYOUT__LAYOUT_NODES);
    arena_append(arena, submission->request, groups, group);
    char **part = submission_split(submission, term, ":");
    if (!*part || is_number(*part)) {
        if (!submission_read_count("the count", *part ?: "", JOB_UNITS_MAX, &group->count, error))
            return false;
        part++;
    } else if (!is_select && !strpbrk(*part, "=; ")) {
        group->host = *part++;
    }
    for (; *part; part++)
        if (!read_part(submission, *part, is_select, error))
            return false;
    return true;
}

static bool read_terms(struct submission *submission, const char *value, bool is_select,
                       GError **error)
{
    resources_begin_shape(submission);
    resources_list(submission, is_select ? "nodes" : "select", NULL);
    submission->request->n_groups = 0;
    submission->request->groups = NULL;
    for (char **term = submission_split(submission, *value ? value : " ", "+"); *term; term++)
        if (!read_term(submission, *term, is_select, error))
            return false;
    return true;
}

bool torque_read_nodes(struct submission *submission, const char *value, GError **error)
{
    const char *sharing = strchrnul(value, '#');
    if (g_ascii_strcasecmp(sharing, "#excl") == 0)
        options_exclusive(submission, "", error);
    else if (*sharing && g_ascii_strcasecmp(sharing, "#shared") != 0)
        return fail_usage(error, "only #excl or #shared may follow the nodes, not '%s'", sharing);
    return read_terms(submission, submission_before(submission, value, "#"), false, error);
}

bool torque_read_select(struct submission *submission, const char *value, GError **error)
{
    return read_terms(submission, value, true, error);
}
