/* The names that -l and -W x= know. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/submit/submission.h"
#include "sched/model/job.h"
#include "sched/text/suggest.h"
#include "sched/text/units.h"

/* A smaller size with no unit was hardly meant as bytes. */
#define LIKELY_MEMORY_MB_MIN 100

struct resource {
    const char *name;
    const char *synonym;
    /* One of these three. */
    bool (*read)(struct submission *submission, const char *value, GError **error);
    const char *harmless_because;
    const char *lacking;
    enum {
        SIZES_NOTHING,
        SIZES_SHAPE, /* How many units, of how many processors. */
        SIZES_UNITS, /* What else each needs. */
    } sizes;
};

static bool read_procs(struct submission *submission, const char *value, GError **error)
{
    return read_count("it", value, JOB_UNITS_MAX, &submission->wishes.shape.procs, error);
}

static bool read_ncpus(struct submission *submission, const char *value, GError **error)
{
    return read_count("it", value, JOB_PROCS_MAX, &submission->wishes.shape.ncpus, error);
}

static bool read_tasks_per_node(struct submission *submission, const char *value, GError **error)
{
    return read_count("it", value, JOB_PROCS_MAX, &submission->wishes.shape.tasks_per_node, error);
}

static bool read_gpus(struct submission *submission, const char *value, GError **error)
{
    submission->wishes.gpus = 0;
    return g_str_equal(value, "0") ||
           read_count("it", value, JOB_GRES_COUNT_MAX, &submission->wishes.gpus, error);
}

bool read_size(struct submission *submission, const char *value, uint64_t *size_mb, GError **error)
{
    if (!size_parse(value, BARE_BYTES, size_mb, error))
        return false;
    if (*size_mb && *size_mb < LIKELY_MEMORY_MB_MIN && !value[strspn(value, ".0123456789")])
        cli_warn(submission->cli, "%s%s is read as bytes; for megabytes write %smb",
                 submission->place, value, value);
    return true;
}

static bool read_memory(struct submission *submission, const char *value, GError **error)
{
    return read_size(submission, value, &submission->wishes.memory.job_mb, error);
}

static bool read_memory_per_proc(struct submission *submission, const char *value, GError **error)
{
    return read_size(submission, value, &submission->wishes.memory.per_proc_mb, error);
}

static bool read_virtual(struct submission *submission, const char *value, GError **error)
{
    return read_size(submission, value, &submission->wishes.virtual_memory.job_mb, error);
}

static bool read_virtual_per_proc(struct submission *submission, const char *value, GError **error)
{
    return read_size(submission, value, &submission->wishes.virtual_memory.per_proc_mb, error);
}

static bool read_walltime(struct submission *submission, const char *value, GError **error)
{
    return duration_parse(value, &submission->spec->walltime_s, error) &&
           (submission->spec->walltime_s > 0 || fail_usage(error, "it must be a second or more"));
}

/* Grid Engine's soft limit on time, which some jobs give in place of a hard one. */
static bool read_soft_walltime(struct submission *submission, const char *value, GError **error)
{
    if (!submission->spec->walltime_s)
        return read_walltime(submission, value, error);
    submission_warn_no_effect(submission, "s_rt", "the job runs until its walltime");
    return true;
}

static bool read_features(struct submission *submission, const char *value, GError **error)
{
    if (strchr(value, '|'))
        return fail_unsupported(error, "|", "choice between features");
    submission->wishes.features = submission_split(submission, value, ":");
    return true;
}

static bool read_hosts(struct submission *submission, const char *value, GError **error)
{
    submission->wishes.hosts = submission_split(submission, value, ":+,");
    return true;
}

static void set_token(struct submission *submission, const char *name, uint64_t count)
{
    Waka__JobSpec *spec = submission->spec;
    for (size_t i = 0; i < spec->n_tokens; i++) {
        if (g_ascii_strcasecmp(spec->tokens[i]->name, name) == 0) {
            spec->tokens[i]->count = count;
            return;
        }
    }
    arena_append(submission->cli->arena, spec, tokens, submission_gres(submission, name, count));
}

/* `a`, `a:2`, `a+2`, `a@2`, and several of them joined by `%`, `+` or `:`. */
static bool read_gres(struct submission *submission, const char *value, GError **error)
{
    char **pieces = submission_split(submission, value, "%:+@");
    while (*pieces && submission->spec->n_tokens <= JOB_LIST_MAX) {
        const char *name = *pieces++;
        if (!*name || !name[strspn(name, "0123456789")])
            return fail_usage(error, "the form is NAME[:COUNT], with %% between several");
        uint64_t count = 1;
        bool counted = *pieces && strchr("-0123456789", **pieces);
        if (counted && !read_count("the count", *pieces++, JOB_GRES_COUNT_MAX, &count, error))
            return false;
        set_token(submission, name, count);
    }
    return true;
}

static bool read_qos(struct submission *submission, const char *value, GError **error)
{
    submission->spec->qos = (char *)value;
    return true;
}

static bool read_reservation(struct submission *submission, const char *value, GError **error)
{
    submission->spec->reservation = (char *)value;
    return true;
}

static bool read_partition(struct submission *submission, const char *value, GError **error)
{
    submission->spec->partition = (char *)value;
    return true;
}

static bool read_node_access(struct submission *submission, const char *value, GError **error)
{
    for (Waka__NodeAccess access = 1; *node_access_name(access); access++) {
        if (g_ascii_strcasecmp(node_access_name(access), value) == 0) {
            submission->spec->node_access = access;
            return true;
        }
    }
    return fail_usage(error, "it must be shared, singleuser, singlejob or singletask");
}

/* Only ADVRES, as `FLAGS:ADVRES:name`, is among the flags that a job may give itself. */
static bool read_flags(struct submission *submission, const char *value, GError **error)
{
    char **pieces = submission_split(submission, value, ":");
    if (g_strv_length(pieces) != 2 || g_ascii_strcasecmp(pieces[0], "advres") != 0)
        return fail_unsupported(error, value, "job flag but ADVRES:NAME");
    return read_reservation(submission, pieces[1], error);
}

static bool read_place(struct submission *submission, const char *value, GError **error)
{
    if (g_ascii_strcasecmp(value, "excl") == 0)
        return read_node_access(submission, "singlejob", error);
    return g_ascii_strcasecmp(value, "free") == 0 ||
           fail_unsupported(error, value, "placement but free and excl; use nodes=N:ppn=P");
}

static const struct resource resources[] = {
    {"nodes", NULL, shape_read_nodes, .sizes = SIZES_SHAPE},
    {"select", NULL, shape_read_select, .sizes = SIZES_SHAPE},
    {"procs", "mppwidth", read_procs, .sizes = SIZES_SHAPE},
    {"ncpus", NULL, read_ncpus, .sizes = SIZES_SHAPE},
    {"tpn", "mppnppn", read_tasks_per_node, .sizes = SIZES_UNITS},
    {"gpus", "ngpus", read_gpus, .sizes = SIZES_UNITS},
    {"mem", NULL, read_memory, .sizes = SIZES_UNITS},
    {"pmem", "dmem", read_memory_per_proc, .sizes = SIZES_UNITS},
    {"vmem", NULL, read_virtual, .sizes = SIZES_UNITS},
    {"pvmem", NULL, read_virtual_per_proc, .sizes = SIZES_UNITS},
    {"walltime", "h_rt", read_walltime},
    {"s_rt", NULL, read_soft_walltime},
    {"feature", "mfeature", read_features, .sizes = SIZES_UNITS},
    {"hostlist", "host", read_hosts, .sizes = SIZES_UNITS},
    {"gres", NULL, read_gres, .sizes = SIZES_UNITS},
    {"software", NULL, read_gres, .sizes = SIZES_UNITS},
    {"qos", NULL, read_qos},
    {"advres", NULL, read_reservation},
    {"partition", NULL, read_partition},
    {"naccesspolicy", NULL, read_node_access},
    {"flags", NULL, read_flags},
    {"place", NULL, read_place},
    {"cput", "pcput", .harmless_because = "only walltime is limited"},
    {"file", "ddisk", .harmless_because = "disk space is not counted"},
    {"nice", NULL, .harmless_because = "use nice in the script"},
    {"pref", NULL, .harmless_because = "nodes are chosen by the site's policy"},
    {"nallocpolicy", NULL, .harmless_because = "nodes are chosen by the site's policy"},
    {"arch", "opsys", .lacking = "node types but features"},
    {"nodeset", NULL, .lacking = "node sets"},
    {"depend", NULL, order_read_depend},
    {"prologue", "epilogue", .lacking = "prologues or epilogues"},
    {0},
};

static const struct resource *find_resource(const char *name)
{
    for (const struct resource *resource = resources; resource->name; resource++)
        if (g_str_equal(resource->name, name) || g_strcmp0(resource->synonym, name) == 0)
            return resource;
    return NULL;
}

static bool fail_unknown(const char *name, GError **error)
{
    if (g_str_equal(name, "ppn"))
        return fail_usage(error, "ppn is not a resource of its own; the form is nodes=N:ppn=P");
    struct suggestion suggestion = {.typed = name};
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct resource *resource = resources; resource->name; resource++) {
        suggestion_offer(&suggestion, resource->name);
        if (resource->read)
            g_string_append_printf(known, " %s", resource->name);
    }
    if (suggestion.nearest)
        return fail_usage(error, "unknown resource '%s'; did you mean %s?", name,
                          suggestion.nearest);
    return fail_usage(error, "unknown resource '%s'; the resources are%s", name, known->str);
}

/* Returns the value that it had, or NULL. */
static const char *forget(struct submission *submission, const struct resource *resource)
{
    size_t length = strlen(resource->name);
    for (unsigned i = 0; i < submission->resources->len; i++) {
        const char *entry = submission->resources->pdata[i];
        if (g_str_has_prefix(entry, resource->name) && entry[length] == '=') {
            g_ptr_array_remove_index(submission->resources, i);
            return entry + length + 1;
        }
    }
    return NULL;
}

static void forget_shape(struct submission *submission)
{
    memset(&submission->wishes.shape, 0, sizeof submission->wishes.shape);
    submission->shape_is_from_script = false;
    for (const struct resource *resource = resources; resource->name; resource++)
        if (resource->sizes == SIZES_SHAPE || resource->read == read_tasks_per_node)
            forget(submission, resource);
}

/* Grid Engine's names for the memory of each slot. Where several are given, the job may need the
 * largest, and would be ended at any less. */
static const char *largest_per_slot(struct submission *submission, const char *name,
                                    const char *value)
{
    struct wishes *wishes = &submission->wishes;
    const char *earlier = wishes->memory_per_slot_name;
    uint64_t size_mb;
    if (earlier && !g_str_equal(earlier, name) && size_parse(value, BARE_BYTES, &size_mb, NULL) &&
        size_mb < wishes->memory.per_proc_mb)
        return arena_printf(submission->cli->arena, "%" PRIu64 "mb", wishes->memory.per_proc_mb);
    wishes->memory_per_slot_name = arena_printf(submission->cli->arena, "%s", name);
    return value;
}

static bool is_memory_per_slot(const char *name)
{
    static const char *const names[] = {"h_vmem",   "s_vmem", "h_rss",      "h_data",
                                        "mem_free", "mf",     "m_mem_free", "virtual_free",
                                        "vf",       NULL};
    return g_strv_contains(names, name);
}

/* `NAME=VALUE`, where any of `separators` may stand for the `=`. */
static bool add_resource(struct submission *submission, const char *item, const char *separators,
                         GError **error)
{
    size_t length = strcspn(item, separators);
    g_autofree char *name = g_strstrip(g_ascii_strdown(item, length));
    const struct resource *resource = find_resource(is_memory_per_slot(name) ? "pmem" : name);
    if (!resource)
        return fail_unknown(name, error);
    const char *value = item[length] ? item + length + 1 + strspn(item + length + 1, " ") : "";
    if (!*value)
        return fail_usage(error, "%s needs a value: %s=VALUE", name, name);
    if (resource->lacking)
        return fail_unsupported(error, name, resource->lacking);

    if (is_memory_per_slot(name))
        value = largest_per_slot(submission, name, value);
    if (resource->sizes == SIZES_SHAPE && submission->shape_is_from_script)
        forget_shape(submission);
    if (resource->harmless_because) {
        submission_warn_no_effect(submission, name, resource->harmless_because);
        return true;
    }
    if (!resource->read(submission, value, error)) {
        g_prefix_error(error, "%s: ", item);
        return as_usage_error(error);
    }
    if (resource->read == order_read_depend || resource->read == read_soft_walltime)
        return true;
    submission->is_sized |= resource->sizes != SIZES_NOTHING;
    const char *earlier = forget(submission, resource);
    if (earlier && resource->read == read_gres)
        value = arena_printf(submission->cli->arena, "%s%%%s", earlier, value);
    g_ptr_array_add(submission->resources,
                    arena_printf(submission->cli->arena, "%s=%s", resource->name, value));
    return true;
}

bool submission_add_resources(struct submission *submission, const char *list, GError **error)
{
    for (char **item = submission_split(submission, list, ","); *item; item++)
        if (**item && !add_resource(submission, *item, "=", error))
            return false;
    return true;
}

/* Another client may have written anything there, so a size that cannot be read is dropped. */
void submission_recall_resources(struct submission *submission, const char *list)
{
    char **items = g_regex_split_simple(",(?=[a-z_]+=)", list, 0, 0);
    arena_keep(submission->cli->arena, items, (GDestroyNotify)g_strfreev);
    for (; *items; items++) {
        const struct resource *resource = find_resource(submission_before(submission, *items, "="));
        if (resource && resource->sizes)
            add_resource(submission, g_strdelimit(*items, ",", ':'), "=", NULL);
        else
            g_ptr_array_add(submission->resources, *items);
    }
    submission->shape_is_from_script = true;
    submission->is_sized = false;
}

bool submission_add_extensions(struct submission *submission, const char *list, GError **error)
{
    for (char **item = submission_split(submission, list, ";\""); *item; item++) {
        if (strchr(*item, ',') && strchr(strchr(*item, ','), '='))
            return fail_usage(error, "-W x=%s: a semicolon goes between extensions", list);
        if (**item && !add_resource(submission, *item, ":=", error))
            return false;
    }
    return true;
}
