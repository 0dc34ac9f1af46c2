/* Moab's variables. */
#include "cmd/lib/variables/job_variables.h"
#include "proto/job_id.h"

static const char *get_id(const struct job_context *job)
{
    return arena_printf(job->arena, "%s", job_label(job->order->job).text);
}

/* Linux starts no program with a variable of 128 KiB, so a list that long is left out. */
static const char *list_nodes(const struct job_context *job, bool with_procs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < job->order->n_shares; i++) {
        const Waka__Share *share = job->order->shares[i];
        if (!share->resources || !share->resources->procs)
            continue;
        g_string_append_printf(text, "%s%s", text->len ? "," : "", share->node);
        if (with_procs)
            g_string_append_printf(text, ":%u", share->resources->procs);
    }
    return text->len < 100 << 10 ? arena_substring(job->arena, text->str, text->len) : NULL;
}

static const char *get_node_list(const struct job_context *job)
{
    return list_nodes(job, false);
}

static const char *get_task_map(const struct job_context *job)
{
    return list_nodes(job, true);
}

static const char *get_member_count(const struct job_context *job)
{
    const Waka__Ranges *places = job->spec->array ? job->spec->array->places : NULL;
    uint64_t count = 0;
    for (size_t i = 0; places && i < places->n_bounds; i += 2)
        count += places->bounds[i + 1] - places->bounds[i];
    return places ? job_variable_number(job, count) : NULL;
}

static const struct job_variable rows[] = {
    {"MOAB_JOBID", get_id},
    {"MOAB_JOBNAME", FROM_SPEC(name)},
    {"MOAB_USER", FROM_SPEC(user)},
    {"MOAB_GROUP", FROM_SPEC(group)},
    {"MOAB_ACCOUNT", FROM_SPEC(account)},
    {"MOAB_CLASS", FROM_SPEC(queue)},
    {"MOAB_QOS", FROM_SPEC(qos)},
    {"MOAB_MACHINE", FROM_CONTEXT(cluster)},
    {"MOAB_SUBMITDIR", job_variable_submit_directory},
    {"MOAB_PROCCOUNT", job_variable_procs},
    {"MOAB_NODECOUNT", job_variable_node_count},
    {"MOAB_NODELIST", get_node_list},
    {"MOAB_TASKMAP", get_task_map},
    {"MOAB_JOBARRAYINDEX", job_variable_index},
    {"MOAB_JOBARRAYRANGE", get_member_count, .at_submission = true},
    {0},
};

const struct job_variables moab_variables = {rows, "MOAB_", "MOAB_JOBID"};
