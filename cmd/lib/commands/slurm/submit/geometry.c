/* The options that say what a job needs: tasks, nodes, memory and generic resources. Each is copied
 * into the request; what they come to together is for sched/model/job_request.c to say. */
#include <string.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/resources.h"
#include "proto/base/idioms.h"
#include "sched/model/job_request.h"
#include "sched/resource/gres.h"

/* Tasks and nodes */

static Waka__Resources *scope(struct submission *submission, Waka__Resources **resources)
{
    return job_request_scope(submission->cli->arena, resources);
}

/* `2k` is 2048. */
static bool parse_count(const char *text, uint32_t max, uint32_t *count)
{
    char *end;
    guint64 number = g_ascii_strtoull(text, &end, 10);
    const char *units = "KMG", *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    unsigned shift = unit ? 10 * (unit - units + 1) : 0;
    if (!g_ascii_isdigit(*text) || end[unit != NULL] || number > max >> shift)
        return false;
    *count = number << shift;
    return true;
}

static bool read_count(struct submission *submission, const char *value, uint32_t max,
                       uint32_t *count, GError **error)
{
    return (parse_count(value, max, count) && *count) ||
           fail(error, INVALID, "--%s takes a number from 1 to %u, not '%s'",
                submission->option->name, max, value);
}

bool slurm_read_nodes(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    const char *dash = strchr(value, '-');
    if (parse_count(submission_before(submission, value, "-"), JOB_UNITS_MAX,
                    &request->nodes_min) &&
        parse_count(dash ? dash + 1 : value, JOB_UNITS_MAX, &request->nodes_max) &&
        request->nodes_min && request->nodes_min <= request->nodes_max)
        return true;
    return fail_usage(error, "--nodes takes a number from 1 to %u, or a rising range, not '%s'",
                      JOB_UNITS_MAX, value);
}

bool slurm_read_tasks(struct submission *submission, const char *value, GError **error)
{
    return read_count(submission, value, JOB_UNITS_MAX, &submission->request->tasks, error);
}

bool slurm_read_tasks_per_node(struct submission *submission, const char *value, GError **error)
{
    return read_count(submission, value, JOB_PROCS_MAX, &submission->request->tasks_per_node,
                      error);
}

bool slurm_read_tasks_per_gpu(struct submission *submission, const char *value, GError **error)
{
    return read_count(submission, value, JOB_PROCS_MAX, &submission->request->tasks_per_gpu, error);
}

bool slurm_read_cpus_per_task(struct submission *submission, const char *value, GError **error)
{
    return read_count(submission, value, JOB_PROCS_MAX,
                      &scope(submission, &submission->request->per_task)->procs, error);
}

bool slurm_read_cpus_per_gpu(struct submission *submission, const char *value, GError **error)
{
    return read_count(submission, value, JOB_PROCS_MAX,
                      &scope(submission, &submission->request->per_gpu)->procs, error);
}

bool slurm_read_exclusive(struct submission *submission, const char *value, GError **error)
{
    bool is_by_user = g_ascii_strcasecmp(value, "user") == 0;
    if (!g_ascii_strcasecmp(value, "mcs") || !g_ascii_strcasecmp(value, "topo"))
        return fail_unsupported(error, "--exclusive=mcs or topo", "such way to share nodes");
    if (*value && !is_by_user && g_ascii_strcasecmp(value, "exclusive") != 0)
        return fail_usage(error, "--exclusive takes nothing or =user, not '%s'", value);
    submission->request->all_procs = !is_by_user;
    submission->spec->node_access = is_by_user ? WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_USER
                                               : WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
    return true;
}

bool slurm_read_constraint(struct submission *submission, const char *value, GError **error)
{
    submission->request->n_features = 0;
    if (*value)
        resources_add_feature(
            submission, g_strdelimit(arena_printf(submission->cli->arena, "%s", value), ",", '&'));
    return true;
}

/* A value with a slash is a file that holds the list. */
static bool read_hosts(struct submission *submission, const char *value, bool is_file, char **hosts,
                       GError **error)
{
    struct cli *cli = submission->cli;
    if (is_file || strchr(value, '/')) {
        GBytes *file = cli_read(cli, value, JOB_SCRIPT_BYTES_MAX, error);
        if (!file)
            return false;
        value = arena_text(cli->arena, binary_of_bytes(file));
    }
    char **names = slurm_hosts_parse(cli->arena, value, error);
    if (names)
        *hosts = (char *)slurm_hosts_in_order(cli->arena, names, g_strv_length(names));
    return names != NULL;
}

bool slurm_read_nodelist(struct submission *submission, const char *value, GError **error)
{
    return read_hosts(submission, value, false, &submission->request->included_hosts, error);
}

bool slurm_read_nodefile(struct submission *submission, const char *value, GError **error)
{
    return read_hosts(submission, value, true, &submission->request->included_hosts, error);
}

bool slurm_read_exclude(struct submission *submission, const char *value, GError **error)
{
    Waka__HostFilter *filter = arena_message(submission->cli->arena, waka__host_filter);
    submission->request->host_filter = *value ? filter : NULL;
    return read_hosts(submission, value, false, &filter->excluded, error);
}

/* Memory */

static void forget_memory(Waka__ResourceRequest *request)
{
    request->all_memory = false;
    request->memory_per_proc_mb = 0;
    Waka__Resources *scopes[] = {request->per_node, request->per_gpu};
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (scopes[i])
            scopes[i]->memory_mb = 0;
}

/* As in Slurm, only a variable gives way to another of the three options, or overrides one. */
static bool read_memory(struct submission *submission, const char *value, uint64_t *size_mb,
                        GError **error)
{
    struct slurm_reading *reading = slurm_reading(submission);
    const char *name = submission->option->name, *earlier = reading->memory_option;
    if (earlier && !reading->is_in_variables && !g_str_equal(earlier, name))
        return fail(error, INVALID, "--%s and --%s are mutually exclusive", earlier, name);
    reading->memory_option = reading->is_in_variables ? NULL : name;
    forget_memory(submission->request);
    if (!slurm_size_parse(value, size_mb, error))
        return fail_within(error, "--%s: ", name);
    submission->request->all_memory = !*size_mb;
    return true;
}

bool slurm_read_memory(struct submission *submission, const char *value, GError **error)
{
    return read_memory(submission, value,
                       &scope(submission, &submission->request->per_node)->memory_mb, error);
}

bool slurm_read_memory_per_cpu(struct submission *submission, const char *value, GError **error)
{
    return read_memory(submission, value, &submission->request->memory_per_proc_mb, error);
}

bool slurm_read_memory_per_gpu(struct submission *submission, const char *value, GError **error)
{
    return read_memory(submission, value,
                       &scope(submission, &submission->request->per_gpu)->memory_mb, error);
}

/* Generic resources */

/* `[gres:]NAME[:TYPE][:COUNT]`. Slurm's `gpu` is `gpus` here. */
static bool read_gres_item(struct submission *submission, const char *item, Waka__Resources *into,
                           GError **error)
{
    struct arena *arena = submission->cli->arena;
    item +=
        g_str_has_prefix(item, "gres:") || g_str_has_prefix(item, "gres/") ? strlen("gres:") : 0;
    const char *colon = strrchr(item, ':'), *name = item;
    uint32_t count = 1;
    if (colon && parse_count(colon + 1, UINT32_MAX, &count))
        name = arena_substring(arena, item, colon - item);
    if (g_ascii_strcasecmp(submission_before(submission, name, ":"), "gpu") == 0)
        name = arena_printf(arena, GRES_GPUS "%s", name + strlen("gpu"));
    const Waka__Gres *gres = gres_parse(arena, arena_printf(arena, "%s:%u", name, count), error);
    if (gres)
        resources_set_gres(submission, &into->gres, &into->n_gres, gres->name, gres->count);
    return gres || fail_within(error, "Invalid generic resource (gres) specification: ");
}

/* Replaces the list of `into`. */
static bool read_gres_list(struct submission *submission, const char *value, const char *prefix,
                           Waka__Resources *into, GError **error)
{
    into->n_gres = 0;
    for (char **item = submission_split(submission, value, ",;"); *item; item++)
        if (**item && g_ascii_strcasecmp(*item, "none") != 0 &&
            !read_gres_item(submission, arena_printf(submission->cli->arena, "%s%s", prefix, *item),
                            into, error))
            return false;
    return true;
}

/* --gpus-per-node overrides the GPUs of --gres. */
static void join_node_gres(struct submission *submission)
{
    const struct slurm_reading *reading = slurm_reading(submission);
    Waka__Resources *node = scope(submission, &submission->request->per_node);
    const Waka__Resources *lists[] = {&reading->gres, &reading->gpus_per_node};
    node->n_gres = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (i > 0 && lists[i]->n_gres)
            job_request_remove_gres(node->gres, &node->n_gres, GRES_GPUS);
        for (size_t j = 0; j < lists[i]->n_gres; j++)
            resources_set_gres(submission, &node->gres, &node->n_gres, lists[i]->gres[j]->name,
                               lists[i]->gres[j]->count);
    }
}

bool slurm_read_gres(struct submission *submission, const char *value, GError **error)
{
    if (!read_gres_list(submission, value, "", &slurm_reading(submission)->gres, error))
        return false;
    join_node_gres(submission);
    return true;
}

bool slurm_read_gpus_per_node(struct submission *submission, const char *value, GError **error)
{
    if (!read_gres_list(submission, value, "gpu:", &slurm_reading(submission)->gpus_per_node,
                        error))
        return false;
    join_node_gres(submission);
    environment_add(submission, "SLURM_GPUS_PER_NODE", value);
    return true;
}

bool slurm_read_gpus(struct submission *submission, const char *value, GError **error)
{
    return read_gres_list(submission, value,
                          "gpu:", scope(submission, &submission->request->per_job), error);
}

bool slurm_read_gpus_per_task(struct submission *submission, const char *value, GError **error)
{
    return read_gres_list(submission, value,
                          "gpu:", scope(submission, &submission->request->per_task), error);
}

/* `NAME[@SERVER][:COUNT]`. A licence has one name here, whichever server holds it. */
bool slurm_read_licenses(struct submission *submission, const char *value, GError **error)
{
    if (strchr(value, '|'))
        return fail_unsupported(error, "| in --licenses", "choice between licences");
    Waka__Resources asked = WAKA__RESOURCES__INIT;
    for (char **item = submission_split(submission, value, ",;"); *item; item++) {
        const char *name = submission_before(submission, *item, "@:");
        const char *plain =
            arena_printf(submission->cli->arena, "%s%s", name, strchrnul(*item, ':'));
        if (**item && !read_gres_item(submission, plain, &asked, error))
            return false;
    }
    submission->request->gres = asked.gres;
    submission->request->n_gres = asked.n_gres;
    return true;
}

/* The request as a whole */

/* `nodes=2:ppn=8` is -N2 -n16, and `select=2:ncpus=8` is -n2 -c8. */
static void adopt_group(struct submission *submission, const Waka__Chunk *group)
{
    Waka__ResourceRequest *request = submission->request;
    bool is_by_node = group->layout != WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    uint32_t procs = MAX(group->unit->procs, 1), tasks = group->tasks ?: is_by_node ? procs : 1;
    request->nodes_min = request->nodes_max = is_by_node ? group->count : 0;
    request->tasks = MIN((uint64_t)group->count * tasks, UINT32_MAX);
    request->tasks_per_node = is_by_node && tasks > 1 ? tasks : 0;
    if (procs > tasks)
        scope(submission, &request->per_task)->procs = (procs - 1) / tasks + 1;
    Waka__Resources *each = scope(submission, is_by_node ? &request->per_node : &request->per_task);
    each->memory_mb = group->unit->memory_mb ?: each->memory_mb;
    for (size_t i = 0; i < group->unit->n_gres; i++)
        resources_set_gres(submission, &each->gres, &each->n_gres, group->unit->gres[i]->name,
                           group->unit->gres[i]->count);
    for (size_t i = 0; i < group->n_features; i++)
        resources_add_feature(submission, group->features[i]);
    if (*group->host)
        request->included_hosts = group->host;
}

/* Slurm takes Torque's `mem` to be for each node. */
bool slurm_adopt_torques_request(struct submission *submission, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    if (request->n_groups > 1)
        return slurm_fail_heterogeneous(error, "a Slurm job with several kinds of nodes");
    if (request->per_job && request->per_job->memory_mb) {
        forget_memory(request);
        scope(submission, &request->per_node)->memory_mb = request->per_job->memory_mb;
        request->per_job->memory_mb = 0;
    }
    if (request->n_groups)
        adopt_group(submission, request->groups[0]);
    if (request->n_hosts)
        request->included_hosts =
            (char *)slurm_hosts_in_order(submission->cli->arena, request->hosts, request->n_hosts);
    request->n_groups = request->n_hosts = 0;
    return true;
}

static bool has_gpus(const Waka__ResourceRequest *request)
{
    return gres_count_in(request->per_job, GRES_GPUS) ||
           gres_count_in(request->per_node, GRES_GPUS) ||
           gres_count_in(request->per_task, GRES_GPUS) || request->tasks_per_gpu;
}

bool slurm_finish_geometry(struct submission *submission, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    if (!slurm_adopt_torques_request(submission, error))
        return false;
    request->splits_freely = true;
    if (request->tasks && request->nodes_min > request->tasks) {
        cli_warn(submission->cli, "%u tasks cannot fill %u nodes, so the job asks for %u",
                 request->tasks, request->nodes_min, request->tasks);
        request->nodes_min = request->nodes_max = request->tasks;
    }
    if (request->per_gpu && request->per_gpu->procs && !has_gpus(request)) {
        submission_warn_no_effect(submission, "--cpus-per-gpu", "the job has no GPUs");
        request->per_gpu->procs = 0;
    }
    /* Later, a contradiction would count as bad usage. */
    Waka__JobSpec trial = *submission->spec;
    trial.request = request;
    return job_request_expand(submission->cli->arena, &trial, error);
}
