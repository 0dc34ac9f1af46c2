#include "cmd/lib/submit/resources.h"

#include <string.h>

#include "cmd/lib/submit/dialect.h"
#include "sched/model/job_request.h"
#include "sched/resource/gres.h"
#include "sched/text/suggest.h"
#include "sched/text/units.h"

/* A smaller size with no unit was hardly meant as bytes. */
#define LIKELY_MEMORY_MB_MIN 100

/* The resource list */

static bool find_listed(const struct submission *submission, const char *name, unsigned *index)
{
    for (*index = 0; *index < submission->resource_list->len; ++*index) {
        const char *entry = submission->resource_list->pdata[*index];
        if (g_str_has_prefix(entry, name) && entry[strlen(name)] == '=')
            return true;
    }
    return false;
}

const char *resources_listed(const struct submission *submission, const char *name)
{
    unsigned index;
    if (!find_listed(submission, name, &index))
        return NULL;
    return (const char *)submission->resource_list->pdata[index] + strlen(name) + 1;
}

void resources_list(struct submission *submission, const char *name, const char *value)
{
    unsigned index;
    if (find_listed(submission, name, &index)) {
        g_ptr_array_remove_index(submission->resource_list, index);
        submission->n_inherited -= index < submission->n_inherited;
    }
    if (value)
        g_ptr_array_add(submission->resource_list,
                        arena_printf(submission->cli->arena, "%s=%s", name, value));
}

void resources_recall_list(struct submission *submission, const char *list)
{
    char **items = g_regex_split_simple(",(?=[a-z_]+=)", list, 0, 0);
    for (arena_keep(submission->cli->arena, items, (GDestroyNotify)g_strfreev); *items; items++)
        g_ptr_array_add(submission->resource_list, *items);
}

void resources_inherit(struct submission *submission)
{
    submission->inherits_shape = submission->inherits_tasks_per_node = true;
    submission->n_inherited = submission->resource_list->len;
}

bool resources_is_inherited(const struct submission *submission, const char *name)
{
    unsigned index;
    return find_listed(submission, name, &index) && index < submission->n_inherited;
}

/* The options may be those of the command's dialect and of the job's, with their bases. */
bool resources_finish(struct submission *submission, GError **error)
{
    for (const struct dialect *const *dialect = submission->cli->dialects; *dialect; dialect++)
        if ((*dialect)->finish &&
            (dialect_extends(submission->dialect, *dialect) ||
             dialect_extends(submission->cli->command->dialect, *dialect)) &&
            !(*dialect)->finish(submission, error))
            return false;
    g_ptr_array_add(submission->resource_list, NULL);
    submission->spec->resource_list = arena_keep(
        submission->cli->arena, g_strjoinv(",", (char **)submission->resource_list->pdata), g_free);
    g_ptr_array_set_size(submission->resource_list, (int)submission->resource_list->len - 1);
    return true;
}

/* Lists */

const struct option_spec *resources_find(const struct option_spec *table, const char *name)
{
    const struct option_spec *found = NULL;
    for_each_option (row, table)
        if (g_ascii_strcasecmp(row->name, name) == 0)
            found = row;
    if (!found || !found->same_as || found->read)
        return found;
    for_each_option (row, table)
        if (g_str_equal(row->name, found->same_as))
            return row;
    g_assert_not_reached();
}

bool resources_fail_unknown(const struct option_spec *table, const char *noun, const char *name,
                            GError **error)
{
    struct suggestion suggestion = {.typed = name};
    g_autoptr(GString) known = g_string_new(NULL);
    for_each_option (row, table) {
        suggestion_offer(&suggestion, row->name);
        if (row->help && !row->same_as)
            g_string_append_printf(known, " %s", row->name);
    }
    if (suggestion.nearest)
        return fail_usage(error, "unknown %s '%s'; did you mean %s?", noun, name,
                          suggestion.nearest);
    return fail_usage(error, "unknown %s '%s'; the %ss are%s", noun, name, noun, known->str);
}

/* The first that has `name`, or else the first of all. */
static const struct option_spec *table_for(const struct submission *submission, const char *name)
{
    const struct dialect *firsts[] = {submission->dialect, submission->cli->command->dialect};
    const struct option_spec *usual = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(firsts); i++) {
        for (const struct dialect *dialect = firsts[i]; dialect; dialect = dialect->base) {
            if (resources_find(dialect->resources, name))
                return dialect->resources;
            usual = usual ?: dialect->resources;
        }
    }
    return usual;
}

bool resources_read_item(struct submission *submission, const struct option_spec *table,
                         const char *item, const char *separators, GError **error)
{
    size_t length = strcspn(item, separators);
    g_autofree char *name = g_strstrip(g_ascii_strdown(item, (gssize)length));
    table = table ?: table_for(submission, name);
    const struct option_spec *row = resources_find(table, name);
    if (!row)
        return resources_fail_unknown(table, "resource", name, error);
    const char *value = item[length] ? item + length + 1 + strspn(item + length + 1, " ") : "";
    if (!submission_apply_row(submission, row, name, value, error)) {
        if (row->read && *value)
            g_prefix_error(error, "%s: ", item);
        return as_usage_error(error);
    }
    if (!row->harmless_because && !(row->flags & OPTION_UNLISTED))
        resources_list(submission, row->same_as ?: row->name, value);
    return true;
}

bool resources_read(struct submission *submission, const char *list, GError **error)
{
    for (char **item = submission_split(submission, list, ","); *item; item++)
        if (**item && !resources_read_item(submission, NULL, *item, "=", error))
            return false;
    return true;
}

/* Tasks */

void resources_begin_shape(struct submission *submission)
{
    static const char *const names[] = {"nodes", "select", "procs", "ncpus"};
    Waka__ResourceRequest *request = submission->request;
    if (!submission->inherits_shape)
        return;
    submission->inherits_shape = false;
    request->n_groups = request->tasks = request->nodes_min = request->nodes_max = 0;
    if (request->per_task)
        request->per_task->procs = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        resources_list(submission, names[i], NULL);
    if (submission->inherits_tasks_per_node) {
        request->tasks_per_node = 0;
        resources_list(submission, "tpn", NULL);
    }
}

/* A count of processors may replace inherited groups only if they ask for nothing else. */
static bool begin_count(struct submission *submission, GError **error)
{
    for (size_t i = 0; i < submission->request->n_groups && submission->inherits_shape; i++) {
        const Waka__Chunk *group = submission->request->groups[i];
        if (*group->host || group->n_features || group->unit->n_gres || group->unit->memory_mb)
            return fail_usage(error, "this would drop the hosts, features, GPUs or memory that the "
                                     "job has in nodes or select; give its new size in that form");
    }
    resources_begin_shape(submission);
    return true;
}

bool resources_read_tasks(struct submission *submission, const char *value, GError **error)
{
    return begin_count(submission, error) &&
           submission_read_count("the count of tasks", value, JOB_UNITS_MAX,
                                 &submission->request->tasks, error);
}

bool resources_read_procs_per_task(struct submission *submission, const char *value, GError **error)
{
    Waka__Resources *task =
        job_request_scope(submission->cli->arena, &submission->request->per_task);
    return begin_count(submission, error) &&
           submission_read_count("the count of processors", value, JOB_PROCS_MAX, &task->procs,
                                 error);
}

bool resources_read_tasks_per_node(struct submission *submission, const char *value, GError **error)
{
    submission->inherits_tasks_per_node = false;
    return submission_read_count("the count of tasks", value, JOB_PROCS_MAX,
                                 &submission->request->tasks_per_node, error);
}

bool resources_read_hosts(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    request->hosts = submission_split(submission, value, ":+,");
    request->n_hosts = g_strv_length(request->hosts);
    if (submission->is_altering && submission->inherits_shape && request->n_groups == 1)
        request->groups[0]->host = "";
    return true;
}

/* The list may be a stored job's, which has no room to grow. */
void resources_add_feature(struct submission *submission, const char *name)
{
    Waka__ResourceRequest *request = submission->request, old = *request;
    if (old.n_features > JOB_LIST_MAX) /* It is refused in the end. */
        return;
    request->features = arena_array(submission->cli->arena, char *, ++request->n_features);
    for (size_t i = 0; i < request->n_features; i++)
        request->features[i] = i < old.n_features ? old.features[i] : (char *)name;
}

/* Memory */

bool resources_read_size(struct submission *submission, const char *value, uint64_t *size_mb,
                         GError **error)
{
    if (submission->bare_sizes_are_mb)
        return size_parse(value, BARE_MEGABYTES, size_mb, error) || as_usage_error(error);
    if (!size_parse(value, BARE_BYTES, size_mb, error))
        return as_usage_error(error);
    if (*size_mb && *size_mb < LIKELY_MEMORY_MB_MIN && !value[strspn(value, ".0123456789")])
        cli_warn(submission->cli, "%s%s is read as bytes; for megabytes write %smb",
                 submission->place, value, value);
    return true;
}

void resources_forget_group_memory(struct submission *submission)
{
    for (size_t i = 0; i < submission->request->n_groups; i++)
        if (submission->is_altering && submission->inherits_shape)
            submission->request->groups[i]->unit->memory_mb = 0;
}

void resources_forget_job_memory(struct submission *submission)
{
    if (submission->request->per_job && !resources_listed(submission, "mem"))
        submission->request->per_job->memory_mb = 0;
}

bool resources_read_memory(struct submission *submission, const char *value, GError **error)
{
    resources_forget_group_memory(submission);
    Waka__Resources *job = job_request_scope(submission->cli->arena, &submission->request->per_job);
    return resources_read_size(submission, value, &job->memory_mb, error);
}

bool resources_read_memory_per_proc(struct submission *submission, const char *value,
                                    GError **error)
{
    resources_forget_group_memory(submission);
    resources_forget_job_memory(submission);
    return resources_read_size(submission, value, &submission->request->memory_per_proc_mb, error);
}

/* Grid Engine has several names for the memory of each slot. Where more than one is given, the job
 * may need the largest, and would be ended at any less. */
bool resources_read_memory_per_slot(struct submission *submission, const char *value,
                                    GError **error)
{
    uint64_t *size_mb = &submission->request->memory_per_proc_mb, earlier_mb = *size_mb;
    const char *name = submission->option->name, *earlier = submission->memory_per_slot_name;
    if (!resources_read_memory_per_proc(submission, value, error))
        return false;
    if (earlier && !g_str_equal(earlier, name) && *size_mb < earlier_mb)
        *size_mb = earlier_mb;
    else
        submission->memory_per_slot_name = name;
    g_autofree char *size = size_format(*size_mb);
    resources_list(submission, "pmem", size);
    return true;
}

/* Generic resources */

void resources_forget_gres(struct submission *submission, const char *name)
{
    Waka__ResourceRequest *request = submission->request;
    if (!submission->is_altering)
        return;
    submission->names_gres = true;
    name = submission_before(submission, name, ":");
    Waka__Resources *scopes[] = {request->per_task, request->per_node, request->per_job};
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        if (scopes[i])
            job_request_remove_gres(scopes[i]->gres, &scopes[i]->n_gres, name);
    job_request_remove_gres(request->gres, &request->n_gres, name);
    for (size_t i = 0; i < request->n_groups && submission->inherits_shape; i++)
        job_request_remove_gres(request->groups[i]->unit->gres, &request->groups[i]->unit->n_gres,
                                name);
}

void resources_set_gres(struct submission *submission, Waka__Gres ***list, size_t *length,
                        const char *name, uint32_t count)
{
    job_request_remove_gres(*list, length, name);
    if (!count || *length > JOB_LIST_MAX) /* A list that is too long is refused in the end. */
        return;
    Waka__Gres **longer = arena_array(submission->cli->arena, Waka__Gres *, *length + 1);
    for (size_t i = 0; i < *length; i++)
        longer[i] = (*list)[i];
    longer[(*length)++] = gres_new(submission->cli->arena, name, count);
    *list = longer;
}

bool resources_read_gpus(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    bool is_yes; /* At some sites it is a boolean. */
    if (submission_read_yes(submission, value, &is_yes, NULL))
        value = is_yes ? "1" : "0";
    const Waka__Gres *gpus = gres_parse(arena, arena_printf(arena, GRES_GPUS ":%s", value), error);
    if (!gpus)
        return false;
    Waka__Resources *node = job_request_scope(arena, &submission->request->per_node);
    resources_forget_gres(submission, GRES_GPUS);
    job_request_remove_gres(node->gres, &node->n_gres, GRES_GPUS);
    Waka__Resources *task = submission->request->per_task;
    if (task)
        job_request_remove_gres(task->gres, &task->n_gres, GRES_GPUS);
    resources_set_gres(submission, &node->gres, &node->n_gres, gpus->name, gpus->count);
    return true;
}

/* As with any resource, a new value replaces an inherited one. */
static void forget_inherited_gres(struct submission *submission, const char *name)
{
    if (!resources_is_inherited(submission, name))
        return;
    for (char **word = submission_split(submission, resources_listed(submission, name), ":+@%,");
         *word; word++) {
        resources_forget_gres(submission, *word);
        job_request_remove_gres(submission->request->gres, &submission->request->n_gres, *word);
    }
    resources_list(submission, name, NULL);
}

bool resources_read_gres(struct submission *submission, const char *value, GError **error)
{
    Waka__ResourceRequest *request = submission->request;
    Waka__Resources asked = WAKA__RESOURCES__INIT;
    if (!gres_parse_list(submission->cli->arena, value, &asked, error))
        return false;
    forget_inherited_gres(submission, submission->option->name);
    for (size_t i = 0; i < asked.n_gres; i++)
        resources_forget_gres(submission, asked.gres[i]->name);
    for (size_t i = 0; i < asked.n_gres; i++)
        resources_set_gres(submission, &request->gres, &request->n_gres, asked.gres[i]->name,
                           asked.gres[i]->count);
    const char *name = submission->option->name, *earlier = resources_listed(submission, name);
    resources_list(submission, name,
                   earlier ? arena_printf(submission->cli->arena, "%s%%%s", earlier, value)
                           : value);
    return true;
}

/* Time */

/* Torque allows a fraction of a second after hours or minutes, which is dropped. */
bool resources_read_walltime(struct submission *submission, const char *value, GError **error)
{
    const char *fraction = strchr(value, ':') ? strrchr(value, '.') : NULL;
    if (fraction && fraction[1] && !fraction[1 + strspn(fraction + 1, "0123456789")])
        value = arena_substring(submission->cli->arena, value, fraction - value);
    return duration_parse(value, &submission->spec->walltime_s, error) &&
           (submission->spec->walltime_s > 0 || fail_usage(error, "it must be a second or more"));
}
