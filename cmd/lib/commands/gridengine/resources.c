/* What a Grid Engine job asks for: the resources of -l, the queue of -q and the slots of -pe. */
#include "cmd/lib/submit/resources.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/submit/environment.h"
#include "cmd/lib/submit/host_options.h"
#include "cmd/lib/submit/options.h"
#include "sched/text/units.h"

#define EXPRESSION_CHARACTERS "*?[|&!()"

static bool read_time(struct submission *submission, const char *value, int64_t *duration_s,
                      GError **error)
{
    if (!gridengine_parse_time(value, duration_s, error))
        return false;
    const char *colon = strchr(value, ':');
    if (colon && colon == strrchr(value, ':'))
        cli_warn(submission->cli, "%s%s is read as minutes and seconds; for hours write %s:00",
                 submission->place, value, value);
    return *duration_s > 0 || fail_usage(error, "it must be a second or more");
}

static bool read_hard_time(struct submission *submission, const char *value, GError **error)
{
    if (!read_time(submission, value, &submission->spec->walltime_s, error))
        return false;
    g_autofree char *text = duration_format_hours(submission->spec->walltime_s);
    resources_list(submission, "walltime", text);
    return true;
}

static bool read_soft_time(struct submission *submission, const char *value, GError **error)
{
    return read_time(submission, value, &submission->spec->soft_walltime_s, error);
}

/* A bare number goes on as it is, for the warning that it means bytes. */
static bool read_memory(struct submission *submission, const char *value, GError **error)
{
    uint64_t size_mb;
    if (!gridengine_parse_size(value, &size_mb, error))
        return false;
    if (value[strspn(value, G_CSET_DIGITS)])
        value = arena_printf(submission->cli->arena, "%" PRIu64 "mb", size_mb);
    return resources_read_memory_per_slot(submission, value, error);
}

/* `a|b`, `!a`, `!(a|b)` and `!a&!b`. */
static bool read_host_choice(struct submission *submission, const char *value, GError **error)
{
#define NAME "[\\w.-]+"
#define NAMES NAME "(\\|" NAME ")*"
    bool allows = g_regex_match_simple("^(" NAMES "|\\(" NAMES "\\))$", value, 0, 0);
    if (!allows &&
        !g_regex_match_simple("^(!" NAME "(&!" NAME ")*|!\\(" NAMES "\\))$", value, 0, 0))
        return fail_unsupported(
            error, value, "such choice among hosts; write a|b or !(a|b), or use -l feature=NAME");
    g_autoptr(GString) list = g_string_new(NULL);
    for (char **name = submission_split(submission, value, EXPRESSION_CHARACTERS); *name; name++)
        if (**name)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", *name);
    submission->request->n_hosts = 0;
    submission->request->host_filter = NULL;
    resources_list(submission, "hostlist", NULL);
    return (allows ? host_options_allow : host_options_exclude)(submission, list->str, error);
}

static bool read_host(struct submission *submission, const char *value, GError **error)
{
    if (strpbrk(value, "@" EXPRESSION_CHARACTERS))
        return read_host_choice(submission, value, error);
    submission->request->host_filter = NULL;
    resources_list(submission, "hostlist", value);
    return resources_read_hosts(submission, value, error);
}

/* `CLASS`, `CLASS@HOST` or `*@HOST`. Of a list any one will do, so if it names hosts the first is
 * taken. */
static bool read_queue(struct submission *submission, const char *value, GError **error)
{
    const char *first = submission_before(submission, value, strpbrk(value, "@*") ? "," : "");
    if (!g_str_equal(first, value))
        cli_warn(submission->cli, "%sonly plain classes can be listed, so of %s the job gets %s",
                 submission->place, value, first);
    char *class = submission_before(submission, first, "@");
    if (g_str_equal(class, "*"))
        *class = '\0';
    if (strpbrk(class, EXPRESSION_CHARACTERS))
        return fail_unsupported(error, class, "choice among classes; name one");
    if (*class || !submission->is_altering)
        submission->spec->queue = class;
    const char *host = strchr(first, '@');
    return !host || !host[1] || g_str_equal(host, "@*") || read_host(submission, host + 1, error);
}

static bool read_feature(struct submission *submission, const char *value, GError **error)
{
    if (submission->is_altering && resources_is_inherited(submission, "feature"))
        submission->request->n_features = 0;
    resources_add_feature(submission, value);
    return true;
}

static bool read_exclusive(struct submission *submission, const char *value, GError **error)
{
    bool is_yes = true;
    return (!*value || submission_read_yes(submission, value, &is_yes, error)) &&
           (!is_yes || options_exclusive(submission, value, error));
}

/* clang-format off */
#define PER_SLOT(name) \
    {0, name, "SIZE", "memory for each slot; of several, the largest applies", read_memory, \
     OPTION_UNLISTED}
#define NOT_LIMITED(name) \
    {0, name, .harmless_because = "only time and memory are limited; use ulimit"}
/* clang-format on */

const struct option_spec gridengine_resources[] = {
    {0, "h_rt", "TIME", "the walltime", read_hard_time, OPTION_UNLISTED},
    {0, "s_rt", "TIME", "when the job gets SIGUSR1; with no h_rt, it ends a minute later",
     read_soft_time, OPTION_UNLISTED},
    PER_SLOT("h_vmem"),
    PER_SLOT("h_rss"),
    PER_SLOT("h_data"),
    PER_SLOT("mem_free"),
    PER_SLOT("m_mem_free"),
    PER_SLOT("virtual_free"),
    {0, "mf", .same_as = "mem_free"},
    {0, "vf", .same_as = "virtual_free"},
    {0, "hostname", "NAME", "the node; or A|B for any of these, or !(A|B) for none of them",
     read_host, OPTION_UNLISTED},
    {0, "h", .same_as = "hostname"},
    {0, "qname", "CLASS", "as -q", read_queue, OPTION_UNLISTED},
    {0, "q", .same_as = "qname"},
    {0, "slots", "N", "as -pe smp", resources_read_procs_per_task, .same_as = "ncpus"},
    {0, "gpu", "N", "GPUs for the job; but for each slot, if they may be on any nodes",
     resources_read_gpus, .same_as = "gpus"},
    {0, "gres", "NAME:N", "one of the site's own counted resources", resources_read_gres,
     OPTION_UNLISTED},
    {0, "feature", "NAME", "one of the site's own kinds of node", read_feature},
    {0, "exclusive", NULL, "share no node with another job", read_exclusive, OPTION_UNLISTED},
    {0, "excl", .same_as = "exclusive"},
    NOT_LIMITED("h_cpu"),
    NOT_LIMITED("s_cpu"),
    NOT_LIMITED("h_stack"),
    NOT_LIMITED("s_stack"),
    NOT_LIMITED("h_core"),
    NOT_LIMITED("s_core"),
    NOT_LIMITED("h_fsize"),
    NOT_LIMITED("s_fsize"),
    NOT_LIMITED("s_data"),
    NOT_LIMITED("s_rss"),
    {0, "s_vmem", .harmless_because = "h_vmem says what is reserved"},
    {0, "arch", .lacking = "record of a node's architecture; use feature=NAME"},
    {0, "a", .same_as = "arch"},
    {0},
};

bool gridengine_read_soft(struct submission *submission, const char *value, GError **error)
{
    gridengine_reading(submission)->requests =
        *submission->place ? REQUESTS_SOFT_IN_FILES : REQUESTS_SOFT_ON_COMMAND_LINE;
    return true;
}

bool gridengine_read_hard(struct submission *submission, const char *value, GError **error)
{
    gridengine_reading(submission)->requests = REQUESTS_HARD;
    return true;
}

/* A soft request may go unmet, so dropping it is harmless. */
static bool drop_if_soft(struct submission *submission, const char *value)
{
    bool is_soft = gridengine_reading(submission)->requests ==
                   (*submission->place ? REQUESTS_SOFT_IN_FILES : REQUESTS_SOFT_ON_COMMAND_LINE);
    if (is_soft)
        submission_warn_no_effect(submission, value, "it is a soft request");
    return is_soft;
}

bool gridengine_read_resources(struct submission *submission, const char *value, GError **error)
{
    return drop_if_soft(submission, value) || resources_read(submission, value, error);
}

bool gridengine_read_queue(struct submission *submission, const char *value, GError **error)
{
    return drop_if_soft(submission, value) || read_queue(submission, value, error);
}

/* A site names its parallel environments itself. These are the usual names for one node. They
 * must begin a word, so that `mpi_compute` is not among them; nor are `ompi` and `openmpi`. */
static bool means_one_node(const char *name)
{
    return g_regex_match_simple(
        "thread|(?<![a-z])((smp|omp|openmp)(?!i)|shm|shared|serial|local|single|multicore)", name,
        G_REGEX_CASELESS, 0);
}

/* Of a range or list of slots, the first is taken. */
bool gridengine_read_slots(struct submission *submission, const char *value, GError **error)
{
    const char *range = strrchr(value, ' ') + 1;
    g_autofree char *name = g_strndup(value, range - 1 - value);
    bool on_one_node = means_one_node(name);
    const char *slots = *range == '-' ? "1" : submission_before(submission, range, "-,");
    submission->inherits_shape = true; /* A later -pe replaces an earlier one. */
    if (!(on_one_node ? resources_read_procs_per_task : resources_read_tasks)(submission, slots,
                                                                              error))
        return false;
    resources_list(submission, on_one_node ? "ncpus" : "procs", slots);
    if (submission->is_altering)
        cli_warn(submission->cli,
                 "the slots change, but the variable PE stays as it was submitted");
    environment_add(submission, "PE", name);
    return true;
}
