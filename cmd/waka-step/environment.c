#include "cmd/waka-step/environment.h"

#include <string.h>
#include <unistd.h>

#include "cmd/waka-step/record.h"
#include "proto/base/idioms.h"
#include "proto/base/job_settings.h"

static bool is_among(const char *entry, const char *const *names)
{
    for (; *names; names++)
        if (g_str_has_prefix(entry, *names) && entry[strlen(*names)] == '=')
            return true;
    return false;
}

static bool is_nodes_own(const char *entry)
{
    return is_among(entry, (const char *[]){JOB_NODE_VARIABLES, NULL});
}

/* A script may choose another temporary folder for its tasks. */
static bool may_be_chosen(const char *entry)
{
    return is_among(entry, (const char *[]){"TMPDIR", "TMP", NULL});
}

static bool is_for_pmi(const char *entry)
{
    for (const char **prefix = (const char *[]){JOB_PMI_PREFIXES, NULL}; *prefix; prefix++)
        if (g_str_has_prefix(entry, *prefix))
            return true;
    return false;
}

static bool describes_job(const char *entry)
{
    return !is_nodes_own(entry) &&
           (g_str_has_prefix(entry, "SLURM_") || g_str_has_prefix(entry, "PBS_") ||
            is_among(entry, (const char *[]){"HYDRA_ENV", NULL}));
}

static ProtobufCBinaryData keep_entries(struct arena *arena, GString *entries)
{
    size_t size = entries->len;
    return (ProtobufCBinaryData){size, arena_keep(arena, g_string_free(entries, false), g_free)};
}

static char **split_entries(ProtobufCBinaryData entries)
{
    GPtrArray *list = g_ptr_array_new();
    for (size_t at = 0; at < entries.len; at += strlen(list->pdata[list->len - 1]) + 1)
        g_ptr_array_add(list,
                        g_strndup((const char *)entries.data + at,
                                  strnlen((const char *)entries.data + at, entries.len - at)));
    g_ptr_array_add(list, NULL);
    return (char **)g_ptr_array_free(list, false);
}

Waka__StepCommand *environment_for_any_node(struct arena *arena, const Waka__StepCommand *command)
{
    g_auto(GStrv) entries = split_entries(command->environment);
    GString *kept = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++)
        if ((!is_nodes_own(*entry) && !is_for_pmi(*entry)) ||
            (may_be_chosen(*entry) && !g_strv_contains((const char **)environ, *entry)))
            g_string_append_c(g_string_append(kept, *entry), '\0');
    Waka__StepCommand *copy = arena_copy(arena, command);
    copy->environment = keep_entries(arena, kept);
    return copy;
}

ProtobufCBinaryData environment_of_job(struct arena *arena)
{
    GString *entries = g_string_new(NULL);
    for (char **entry = environ; *entry; entry++)
        if (describes_job(*entry))
            g_string_append_c(g_string_append(entries, *entry), '\0');
    return keep_entries(arena, entries);
}

/* Steps and tasks */

G_GNUC_PRINTF(3, 4) static void set(char ***entries, const char *name, const char *format, ...)
{
    g_autofree char *value = format_varargs(format);
    *entries = g_environ_setenv(*entries, name, value, true);
}

/* To be freed. */
static char *join_numbers(const unsigned *numbers, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%u", i ? "," : "", numbers[i]);
    return g_string_free(text, false);
}

/* As in `3(x2),1`. To be freed. */
static char *count_tasks(const Waka__StepLaunch *launch)
{
    GString *text = g_string_new(NULL);
    for (size_t first = 0, end = 0; first < launch->n_parts; first = end) {
        while (end < launch->n_parts && launch->parts[end]->tasks == launch->parts[first]->tasks)
            end++;
        g_string_append_printf(text, "%s%u", first ? "," : "", launch->parts[first]->tasks);
        if (end - first > 1)
            g_string_append_printf(text, "(x%zu)", end - first);
    }
    return g_string_free(text, false);
}

/* Keeps the items at those places of the job's list. An empty list is left so. */
static void narrow_list(char ***entries, const char *name, const char *list, const uint32_t *places,
                        size_t count)
{
    if (!list || !*list)
        return;
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    g_autoptr(GString) chosen = g_string_new(NULL);
    for (size_t i = 0; i < count && places[i] < g_strv_length(items); i++)
        g_string_append_printf(chosen, "%s%s", i ? "," : "", items[places[i]]);
    set(entries, name, "%s", chosen->str);
}

/* With AMD's GPUs, the other lists count within ROCr's. */
static void set_gpus(char ***entries, const uint32_t *places, size_t count)
{
    g_autofree uint32_t *from_0 = g_new(uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        from_0[i] = i;
    const char *of_rocr = g_getenv("ROCR_VISIBLE_DEVICES");
    narrow_list(entries, "ROCR_VISIBLE_DEVICES", of_rocr, places, count);
    narrow_list(entries, "HIP_VISIBLE_DEVICES", g_getenv("HIP_VISIBLE_DEVICES"), from_0, count);
    narrow_list(entries, "CUDA_VISIBLE_DEVICES", g_getenv("CUDA_VISIBLE_DEVICES"),
                of_rocr ? from_0 : places, count);
}

/* Bits beyond the last GPU go round again. */
static void set_masked_gpus(char ***entries, const Waka__StepPart *part, uint64_t mask)
{
    g_autofree uint32_t *places = g_new(uint32_t, part->n_gpus);
    size_t count = 0;
    for (size_t i = 0; i < part->n_gpus; i++) {
        bool is_chosen = mask == UINT64_MAX;
        for (size_t bit = i; bit < sizeof mask * CHAR_BIT; bit += part->n_gpus)
            is_chosen |= mask >> bit & 1;
        if (is_chosen)
            places[count++] = part->gpus[i];
    }
    set_gpus(entries, places, count);
}

static void set_holdings(char ***entries, const Waka__StepPart *part)
{
    set(entries, "SLURM_CPUS_ON_NODE", "%zu", part->n_procs);
    set_gpus(entries, part->gpus, part->n_gpus);
    *entries = g_environ_unsetenv(*entries, "SLURM_STEP_GPUS");
    *entries = g_environ_unsetenv(*entries, "SLURM_GPUS_ON_NODE");
    if (!part->n_gpus)
        return;
    set(entries, "SLURM_GPUS_ON_NODE", "%zu", part->n_gpus);
    narrow_list(entries, "SLURM_STEP_GPUS", g_getenv("SLURM_JOB_GPUS"), part->gpus, part->n_gpus);
}

char **environment_of_step(const struct step_layout *layout)
{
    char **entries = split_entries(layout->command->environment);
    for (char **entry = environ; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (is_nodes_own(*entry) || describes_job(*entry))
            entries = g_environ_setenv(entries, name, *entry + strlen(name) + 1, false);
    }
    const struct mpi_step *ranks = &layout->ranks;
    g_autofree char *nodes = record_nodes(layout->setup, layout->launch);
    g_autofree char *counts = count_tasks(layout->launch);
    g_autofree char *local_ranks = join_numbers(ranks->local_ranks, ranks->n_local_tasks);
    set(&entries, "SLURM_STEP_ID", "%u", ranks->number);
    set(&entries, "SLURM_STEPID", "%u", ranks->number);
    set(&entries, "SLURM_STEP_NODELIST", "%s", nodes);
    set(&entries, "SLURM_STEP_NUM_NODES", "%u", ranks->n_nodes);
    set(&entries, "SLURM_STEP_NUM_TASKS", "%u", ranks->n_tasks);
    set(&entries, "SLURM_STEP_TASKS_PER_NODE", "%s", counts);
    if (!layout->command->keeps_job_counts) {
        set(&entries, "SLURM_NNODES", "%u", ranks->n_nodes);
        set(&entries, "SLURM_NTASKS", "%u", ranks->n_tasks);
        set(&entries, "SLURM_NPROCS", "%u", ranks->n_tasks);
        set(&entries, "SLURM_TASKS_PER_NODE", "%s", counts);
    }
    set(&entries, "SLURM_NODEID", "%u", ranks->node);
    set(&entries, "SLURM_GTIDS", "%s", local_ranks);
    set(&entries, "SLURMD_NODENAME", "%s", layout->node_name);
    set_holdings(&entries, layout->part);
    return entries;
}

char **environment_of_task(const struct step_layout *layout, char **of_step, unsigned place)
{
    char **entries = g_strdupv(of_step);
    set(&entries, "SLURM_PROCID", "%u", layout->ranks.local_ranks[place]);
    set(&entries, "SLURM_LOCALID", "%u", place);
    const Waka__StepCommand *command = layout->command;
    size_t gpus = layout->shape->gpus_per_task;
    if (command->n_gpu_masks && layout->part->n_gpus)
        set_masked_gpus(&entries, layout->part, command->gpu_masks[place % command->n_gpu_masks]);
    else if (gpus)
        set_gpus(&entries, layout->part->gpus + place * gpus, gpus);
    return entries;
}
