/* qselect: the ids of the jobs that meet every one of its options. */
#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/commands/torque/qstat.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

/* What a job can be compared by. 0 is "not set", which meets no comparison. */
enum measure_of_job {
    BY_START_TIME,
    BY_WALLTIME,
    BY_MEMORY,
    BY_NODES,
    BY_PROCS,
};

struct comparison {
    enum measure_of_job by;
    const char *signs; /* Of the job's value less `value`, those that pass: "<", "=>" and so on. */
    int64_t value;
};

struct criteria {
    const struct arguments *arguments;
    size_t n_comparisons;
    struct comparison *comparisons;
};

/* Takes `.eq.` or its like from the start of `*text`. With none there, it is `.eq.`. */
static const char *take_operator(const char **text)
{
    static const char *const operators[][2] = {{".eq.", "="}, {".ne.", "<>"}, {".ge.", "=>"},
                                               {".gt.", ">"}, {".le.", "<="}, {".lt.", "<"}};
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (g_ascii_strncasecmp(*text, operators[i][0], strlen(".eq.")) == 0) {
            *text += strlen(".eq.");
            return operators[i][1];
        }
    }
    *text += **text == '=';
    return "=";
}

static bool parse_amount(struct comparison *comparison, const char *text, GError **error)
{
    if (comparison->by == BY_WALLTIME)
        return duration_parse(text, &comparison->value, error);
    if (comparison->by == BY_MEMORY)
        return size_parse(text, BARE_BYTES, (uint64_t *)&comparison->value, error);
    return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &comparison->value, NULL) ||
           fail_usage(error, "'%s' is not a count", text);
}

static bool read_resource(struct cli *cli, struct criteria *criteria, const char *item,
                          GError **error)
{
    static const struct {
        const char *name;
        enum measure_of_job by;
    } resources[] = {{"walltime", BY_WALLTIME}, {"mem", BY_MEMORY},  {"nodect", BY_NODES},
                     {"nodes", BY_NODES},       {"procs", BY_PROCS}, {"ncpus", BY_PROCS}};
    g_autofree char *name = g_ascii_strdown(item, (gssize)strcspn(item, ".="));
    const char *text = item + strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++) {
        if (!g_str_equal(resources[i].name, name))
            continue;
        struct comparison comparison = {resources[i].by, take_operator(&text)};
        if (!parse_amount(&comparison, text, error))
            return as_usage_error(error);
        arena_append(cli->arena, criteria, comparisons, comparison);
        return true;
    }
    return fail_usage(
        error, "-l compares walltime, mem, nodect or procs, as in mem.gt.4gb; not '%s'", item);
}

static bool check_letters(const struct given_option *option, const char *letters, GError **error)
{
    return (*option->value && !option->value[strspn(option->value, letters)]) ||
           fail_usage(error, "-%c takes letters from %s, not '%s'", option->spec->letter, letters,
                      option->value);
}

static bool read_option(struct cli *cli, struct criteria *criteria,
                        const struct given_option *option, GError **error)
{
    const char *text = option->value;
    switch (option->spec->letter) {
    case 's':
        return check_letters(option, "CEHQRSTW", error);
    case 'h':
        return check_letters(option, g_str_equal(text, "n") ? "n" : "uos", error);
    case 'r':
        return check_letters(option, *text == 'n' ? "n" : "y", error);
    case 'a': {
        struct comparison comparison = {BY_START_TIME, take_operator(&text)};
        if (!date_parse_torque(text, cli->moment, &comparison.value, error))
            return as_usage_error(error);
        arena_append(cli->arena, criteria, comparisons, comparison);
        return true;
    }
    case 'l': {
        g_auto(GStrv) items = g_strsplit(text, ",", -1);
        for (char **item = items; *item; item++)
            if (!read_resource(cli, criteria, *item, error))
                return false;
        return true;
    }
    default:
        return true;
    }
}

static bool passes(struct comparison comparison, const Waka__JobSpec *spec)
{
    struct job_size size = job_size(spec);
    const int64_t values[] = {spec->not_before_s, spec->walltime_s, (int64_t)size.memory_mb,
                              (int64_t)size.units, (int64_t)size.procs};
    int64_t value = values[comparison.by];
    return value && strchr(comparison.signs, value < comparison.value   ? '<'
                                             : value > comparison.value ? '>'
                                                                        : '=');
}

static bool has_same_letters(const char *one, const char *other)
{
    return !one[strspn(one, other)] && !other[strspn(other, one)];
}

static bool is_selected(struct cli *cli, const struct criteria *criteria, const Waka__Job *job)
{
    const Waka__JobSpec *spec = job->spec;
    const struct arguments *arguments = criteria->arguments;
    const char *states = option_value(arguments, "s"), *holds = option_value(arguments, "h");
    const char *rerunnable = option_value(arguments, "r");
    for (size_t i = 0; i < criteria->n_comparisons; i++)
        if (!passes(criteria->comparisons[i], spec))
            return false;
    return (!states || strchr(states, describe_state(job->status))) &&
           (!holds || has_same_letters(holds, qstat_hold_letters(cli, job->status))) &&
           (!rerunnable || (*rerunnable == 'n') == !!spec->not_rerunnable) &&
           g_str_equal(option_value(arguments, "N") ?: spec->name, spec->name) &&
           g_str_equal(option_value(arguments, "A") ?: spec->account, spec->account);
}

static bool print_if_selected(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    if (is_selected(cli, data, job))
        cli_print(cli, "%s\n", describe_id(cli, job->id, job->spec->array));
    return true;
}

static bool visit_job(struct cli *cli, const Waka__Job *job, void *criteria, GError **error)
{
    return listing_visit_members(cli, job, print_if_selected, criteria, error);
}

static bool run_qselect(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct criteria criteria = {arguments};
    for (size_t i = 0; i < arguments->n_options; i++)
        if (!read_option(cli, &criteria, &arguments->options[i], error))
            return false;
    return qstat_visit_class(cli, option_value(arguments, "q") ?: "", option_value(arguments, "u"),
                             option_value(arguments, "s"), visit_job, &criteria, error);
}

static const struct option_spec options[] = {
    {'u', NULL, "USER[@HOST],...", "of these users"},
    {'s', NULL, "LETTERS", "in these states, such as QH"},
    {'q', NULL, "CLASS", "in this class"},
    {'N', NULL, "NAME", "with this name"},
    {'A', NULL, "NAME", "of this account"},
    {'h', NULL, "LETTERS", "with exactly these holds, of u, o and s; n for none"},
    {'r', NULL, "y|n", "that may be run again, or may not"},
    {'a', NULL, "[.OP.]TIME", "whose -a compares so with TIME; OP is eq, ne, ge, gt, le or lt"},
    {'l', NULL, "NAME.OP.VALUE,...", "whose walltime, mem, nodect or procs does"},
    {'e', NULL, NULL, "in classes that run jobs, as all are"},
    {'c', NULL, "INTERVAL", .lacking = "checkpoints"},
    {'p', NULL, "PRIORITY", .lacking = "priorities that users set"},
    {0},
};

const struct command qselect_commands[] = {
    {"qselect", NULL, "Print the ids of jobs", NULL,
     "qselect -u $USER -s QH\n"
     "qselect -l walltime.gt.24:00:00",
     options, COMMAND_STALE, run_qselect, .exit_codes = torque_exit_codes},
    {0},
};
