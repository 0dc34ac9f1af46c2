#include "cmd/lib/commands/admin/import/slurm/job_options.h"

#include <string.h>

#include "cmd/lib/commands/admin/import/objects.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

/* What `%a` stands for in a job that has no index yet. */
#define NO_INDEX "4294967294"

static const char *value_at(struct arena *arena, const char *found, const char *ends)
{
    const char *value = found ? strchr(found, '=') + 1 : "";
    char *text = g_strchomp(arena_substring(arena, value, strcspn(value, ends)));
    return *text && !names_include("(null) N/A Unknown", text) ? text : NULL;
}

/* The name, which is free text, ends the first line. */
const char *shown_word(struct arena *arena, const struct slurm_waiting_job *job, const char *key)
{
    const char *from = g_str_has_prefix(key, "Array") ? job->shown : strchrnul(job->shown, '\n');
    return value_at(arena, strstr(from, arena_printf(arena, " %s=", key)), " \n");
}

const char *shown_line(struct arena *arena, const struct slurm_waiting_job *job, const char *key)
{
    const char *before = g_str_equal(key, "JobName") ? " " : "\n   ";
    return value_at(arena, strstr(job->shown, arena_printf(arena, "%s%s=", before, key)), "\n");
}

struct job_words {
    struct arena *arena;
    const struct slurm_waiting_job *job;
    GPtrArray *words;
};

static void add(const struct job_words *out, const char *option, const char *value)
{
    if (value)
        g_ptr_array_add(out->words, arena_printf(out->arena, "--%s=%s", option, value));
}

/* NULL for `unset` too. */
static const char *word(const struct job_words *out, const char *key, const char *unset)
{
    const char *value = shown_word(out->arena, out->job, key);
    return g_strcmp0(value, unset) == 0 ? NULL : value;
}

static void add_credential(const struct job_words *out, const char *option, const char *key)
{
    const char *name = word(out, key, NULL);
    add(out, option, name ? slurm_as_credential(out->arena, name) : NULL);
}

static const char *variable(const struct job_words *out, const char *name)
{
    return g_environ_getenv(out->job->environment, name);
}

/* Slurm shows its own estimates too. Nodes that the user asked for are a range, such as
 * `2-2`, and its sbatch left variables for the rest. */
static void add_geometry(const struct job_words *out)
{
    const char *per_node = word(out, "NtasksPerN:B:S:C", NULL);
    if (per_node && *per_node != '0')
        add(out, "ntasks-per-node", arena_substring(out->arena, per_node, strcspn(per_node, ":")));
    if (strchr(word(out, "NumNodes", NULL) ?: "", '-'))
        add(out, "nodes", word(out, "NumNodes", NULL));
    if (variable(out, "SLURM_NTASKS"))
        add(out, "ntasks", word(out, "NumTasks", NULL));
    add(out, "cpus-per-task",
        word(out, "CPUs/Task", variable(out, "SLURM_CPUS_PER_TASK") ? NULL : "1"));
    if (!word(out, "OverSubscribe", "NO"))
        g_ptr_array_add(out->words, "--exclusive");
    else if (!word(out, "OverSubscribe", "USER"))
        add(out, "exclusive", "user");
}

/* `gres:gpu:a100:2,gres/tape=1` without each `gres:`, or each `gres:gpu:` if it is `of_gpus`. */
static const char *gres_of(const struct job_words *out, const char *key, bool of_gpus)
{
    const char *value = word(out, key, NULL);
    g_autoptr(GRegex) prefix =
        g_regex_new(of_gpus ? "gres[:/]gpu[:=]?" : "gres[:/]", G_REGEX_RAW, 0, NULL);
    char *bare = value ? g_regex_replace_literal(prefix, value, -1, 0, "", 0, NULL) : NULL;
    return bare ? g_strdelimit(arena_keep(out->arena, bare, g_free), "=", ':') : NULL;
}

static void add_resources(const struct job_words *out)
{
    add(out, "gres", gres_of(out, "TresPerNode", false));
    add(out, "gpus", gres_of(out, "TresPerJob", true));
    if (word(out, "TresPerTask", NULL) && strstr(word(out, "TresPerTask", NULL), "gpu"))
        add(out, "gpus-per-task", gres_of(out, "TresPerTask", true));
    add(out, "cpus-per-gpu", gres_of(out, "CpusPerTres", true));
    add(out, "mem-per-gpu", gres_of(out, "MemPerTres", true));
    if (word(out, "MemPerTres", NULL))
        return;
    add(out, "mem-per-cpu", word(out, "MinMemoryCPU", "0"));
    add(out, "mem", word(out, "MinMemoryNode", out->job->counts_memory ? NULL : "0"));
}

/* Slurm shows a path after the job's folder, with `%j` and its like filled in, but not `%3a` or
 * `%N`. The job will have another id. */
static const char *path_of(const struct job_words *out, const char *key)
{
    const char *shown = shown_line(out->arena, out->job, key);
    if (!shown)
        return NULL;
    const char *folder = shown_line(out->arena, out->job, "WorkDir") ?: "";
    size_t literal = g_str_has_prefix(shown, folder) ? strlen(folder) : 0;
    GString *path = g_string_new_len(shown, (gssize)literal);
    bool is_array = word(out, "ArrayJobId", NULL);
    g_string_replace(path, "%", "%%", 0);
    g_string_append(path, shown + literal);
    g_string_replace(path, NO_INDEX, "%a", 0);
    g_autofree char *pattern = g_strdup_printf("(?<!\\d)%s(?!\\d)(?=[^/]*$)", out->job->array_id);
    g_autoptr(GRegex) id = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *result = g_regex_replace_literal(id, path->str, -1, 0, is_array ? "%A" : "%j", 0, NULL);
    g_string_free(path, true);
    return arena_keep(out->arena, result, g_free);
}

static void add_files(const struct job_words *out)
{
    const char *output = path_of(out, "StdOut"), *errors = path_of(out, "StdErr");
    add(out, "chdir", shown_line(out->arena, out->job, "WorkDir"));
    add(out, "output", output);
    add(out, "error", g_strcmp0(output, errors) ? errors : NULL);
    add(out, "input", path_of(out, "StdIn"));
    add(out, "export", variable(out, "SLURM_EXPORT_ENV") ?: "ALL");
}

void slurm_add_job_options(struct arena *arena, const struct slurm_waiting_job *job,
                           GPtrArray *words)
{
    static const char *const plain[][3] = {
        {"partition", "Partition"},     {"array", "ArrayTaskId"},
        {"constraint", "Features"},     {"licenses", "Licenses"},
        {"nodelist", "ReqNodeList"},    {"exclude", "ExcNodeList"},
        {"reservation", "Reservation"}, {"mail-user", "MailUser"},
        {"mail-type", "MailType"},      {"begin", "EligibleTime"},
        {"deadline", "Deadline"},       {"kill-on-invalid-dep", "KillOInInvalidDependent"},
        {"nice", "Nice", "0"},          {"time", "TimeLimit", "Partition_Limit"},
    };
    struct job_words out = {arena, job, words};
    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
        add(&out, plain[i][0], word(&out, plain[i][1], plain[i][2]));
    add_credential(&out, "account", "Account");
    add_credential(&out, "qos", "QOS");
    add(&out, "job-name", shown_line(arena, job, "JobName"));
    add(&out, "comment", shown_line(arena, job, "Comment"));
    g_ptr_array_add(words, word(&out, "Requeue", "0") ? "--requeue" : "--no-requeue");
    add_geometry(&out);
    add_resources(&out);
    add_files(&out);
}
