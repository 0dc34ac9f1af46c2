/* The options of qsub and `waka submit`, and what each does to a submission. */
#include <string.h>

#include "cmd/waka/jobs/submission.h"

/* clang-format off */
#define JOB_OPTIONS                                                                                \
    {'N', "name", "NAME", "the job's name; by default the script's"},                              \
    {'l', "resources", "LIST", "such as nodes=2:ppn=8,mem=4gb,walltime=1:00:00"},                  \
    {'q', "queue", "CLASS", "the class"},                                                          \
    {'A', "account", "NAME", "the account"},                                                       \
    {'o', "output", "PATH", "the file or directory for standard output"},                          \
    {'e', "error", "PATH", "the same for standard error"},                                         \
    {'j', "join", "oe|eo|n", "put both streams in the output file, or in the error file"},         \
    {'d', "directory", "DIR", "where the job starts; by default your home"},                       \
    {'w', NULL, "DIR", "PBS_O_WORKDIR; by default that of -d, or this directory"},                 \
    {'V', "export-all", NULL, "pass on the whole environment"},                                    \
    {'v', "export", "A=1,B", "pass on these variables"},                                           \
    {'S', "shell", "PATH", "the interpreter"},                                                     \
    {'F', "arguments", "WORDS", "the script's arguments"},                                         \
    {'r', NULL, "y|n", "whether the job may be run again; by default y"},                          \
    {'R', NULL, "y|n", "whether it may have a priority reservation; by default y"},                \
    {'n', "exclusive", NULL, "share no node with another job"},                                    \
    {'W', NULL, "KEY=VALUE", "group_list=GROUP, or x=KEY:VALUE;..."},                              \
    {'C', NULL, "PREFIX", "what directives begin with"},                                           \
    {'z', NULL, NULL, "do not print the job's id"},                                                \
    {'a', NULL, "TIME"}, {'b', NULL, "SECONDS"}, {'c', NULL, "OPTIONS"}, {'D', NULL, "DIR"},       \
    {'f'}, {'I'}, {'J', NULL, "RANGE"}, {'k', NULL, "STREAMS"}, {'m', NULL, "EVENTS"},             \
    {'M', NULL, "ADDRESS"}, {'p', NULL, "PRIORITY"}, {'P', NULL, "USER"}, {'t', NULL, "RANGE"},    \
    {'u', NULL, "USER"}, {'x'}, {'X'}
/* clang-format on */

const struct option_spec qsub_options[] = {
    JOB_OPTIONS,
    {'h', "hold", NULL, "submit it with a user hold"},
    {0},
};

const struct option_spec submit_options[] = {
    JOB_OPTIONS,
    {0, "hold", NULL, "submit it with a user hold"},
    {0, "wait", NULL, "wait until it ends, and fail if it does"},
    {0, "check", NULL, "submit nothing: print how the script and the options were read"},
    {0},
};

/* An option that is known but not carried out has either a reason why that is harmless, or the
 * name of what is lacking. */
struct gap {
    const char *name;
    const char *harmless_because;
    const char *lacking;
};

static const struct gap gaps[] = {
    {"-a", .lacking = "start times"},
    {"-b", "set WAKA_TIMEOUT instead"},
    {"-c", "jobs are not checkpointed"},
    {"-D", .lacking = "root directories"},
    {"-f", "a job ends or is requeued when it loses a node"},
    {"-I", .lacking = "interactive jobs"},
    {"-J", .lacking = "job arrays"},
    {"-k", "output is written straight to its file"},
    {"-m", "no mail is sent"},
    {"-M", "no mail is sent"},
    {"-p", "priority comes from the site's policy"},
    {"-P", .lacking = "submission for another user"},
    {"-t", .lacking = "job arrays"},
    {"-u", .lacking = "submission for another user"},
    {"-x", .lacking = "interactive jobs"},
    {"-X", .lacking = "interactive jobs"},
    {"-W block", .lacking = "blocking qsub; use waka submit --wait"},
    {"-W depend", .lacking = "dependencies"},
    {"-W stagein", .lacking = "file staging"},
    {"-W stageout", .lacking = "file staging"},
    {"-W umask", .lacking = "umask for a job; set it in the script"},
};

static const struct gap *find_gap(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (g_str_equal(gaps[i].name, name))
            return &gaps[i];
    return NULL;
}

static bool report_gap(struct submission *submission, const struct gap *gap, GError **error)
{
    if (gap->lacking)
        return fail_unsupported(error, gap->name, gap->lacking);
    submission_warn_no_effect(submission, gap->name, gap->harmless_because);
    return true;
}

static char *before(struct submission *submission, const char *text, const char *ends)
{
    return arena_printf(submission->cli->arena, "%.*s", (int)strcspn(text, ends), text);
}

static bool read_no(char letter, const char *value, protobuf_c_boolean *is_no, GError **error)
{
    static const char *const words[] = {"y", "n", "yes", "no", "true", "false"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(words[i], value) == 0) {
            *is_no = i % 2;
            return true;
        }
    }
    return fail_usage(error, "-%c takes y or n, not '%s'", letter, value);
}

static bool read_join(const char *value, Waka__Launch *launch, GError **error)
{
    if (g_ascii_strcasecmp(value, "oe") == 0)
        launch->join = WAKA__LAUNCH__JOIN__JOIN_INTO_OUTPUT;
    else if (g_ascii_strcasecmp(value, "eo") == 0)
        launch->join = WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR;
    else if (g_ascii_strcasecmp(value, "n") == 0)
        launch->join = WAKA__LAUNCH__JOIN__JOIN_NONE;
    else
        return fail_usage(error, "-j takes oe, eo or n, not '%s'", value);
    return true;
}

/* `[HOST:]PATH`. */
static const char *without_host(struct submission *submission, const char *value)
{
    const char *host = before(submission, value, ":/");
    const char *rest = value + strlen(host);
    if (rest[0] != ':' || !rest[1] || !strchr("/$~", rest[1]))
        return value;
    if (!g_str_equal(host, "localhost") && g_strcmp0(host, submission->cli->host) != 0)
        submission_warn_no_effect(submission, host, "output is written on the job's first node");
    return rest + 1;
}

static bool read_script_arguments(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    char **words;
    if (!g_shell_parse_argv(value, NULL, &words, NULL))
        return fail_usage(error, "-F takes words as a shell would split them, not '%s'", value);
    arena_keep(arena, words, (GDestroyNotify)g_strfreev);
    Waka__Launch *launch = submission->spec->launch;
    launch->n_arguments = 0;
    launch->arguments = NULL;
    for (; *words; words++)
        arena_append(arena, launch, arguments, binary_of_string(*words));
    return true;
}

/* Takes one of `A=1,B,C='x,y'` from `*text`, and the comma after it. */
static char *next_variable(struct submission *submission, const char **text)
{
    const char *name = g_strstrip(before(submission, *text, "=,"));
    const char *at = *text + strcspn(*text, "=,");
    const char *value = NULL;
    if (*at == '=') {
        at++;
        const char *closing = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
        bool quoted = closing && strchr(",", closing[1]);
        value =
            quoted ? before(submission, at + 1, (char[]){*at, '\0'}) : before(submission, at, ",");
        at = quoted ? closing + 1 : at + strlen(value);
    } else if (*name && !(value = cli_getenv(submission->cli, name))) {
        cli_warn(submission->cli, "%s-v %s: it is not set here, so it will be empty",
                 submission->place, name);
    }
    *text = at + (*at == ',');
    return arena_printf(submission->cli->arena, "%s=%s", name, value ?: "");
}

static bool read_variables(struct submission *submission, const char *value, GError **error)
{
    for (const char *rest = value; *rest;) {
        char *variable = next_variable(submission, &rest);
        if (*variable == '=')
            return fail_usage(error, "-v takes NAME or NAME=VALUE, with commas between, not '%s'",
                              value);
        arena_append(submission->cli->arena, submission, variables, variable);
    }
    return true;
}

static bool read_attributes(struct submission *submission, const char *list, GError **error)
{
    const char *key = before(submission, list, "=");
    const char *value = list[strlen(key)] ? list + strlen(key) + 1 : "";
    g_autofree char *folded = g_ascii_strdown(key, -1);
    g_autofree char *name = g_strconcat("-W ", folded, NULL);
    if (find_gap(name))
        return report_gap(submission, find_gap(name), error);
    if (*value && g_str_equal(folded, "x"))
        return submission_add_extensions(submission, value, error);
    if (!*value || !g_str_equal(folded, "group_list") || strchr(value, ','))
        return fail_usage(error, "-W takes group_list=GROUP or x=KEY:VALUE, one each, not '%s'",
                          list);
    submission->spec->group = before(submission, value, "@");
    return true;
}

/* False if the option is not one of those that cannot be wrong. */
static bool apply_plain(struct submission *submission, char letter, const char *value)
{
    Waka__JobSpec *spec = submission->spec;
    switch (letter) {
    case 'N':
        spec->name = (char *)value;
        return true;
    case 'q':
        spec->queue = before(submission, value, "@");
        return true;
    case 'A':
        spec->account = (char *)value;
        return true;
    case 'o':
        submission->output_path = without_host(submission, value);
        return true;
    case 'e':
        submission->error_path = without_host(submission, value);
        return true;
    case 'd':
        submission->start_directory = value;
        return true;
    case 'w':
        submission->work_directory = value;
        return true;
    case 'S':
        spec->launch->shell = binary_of_string(before(submission, value, "@"));
        return true;
    case 'V':
        submission->whole_environment = true;
        return true;
    case 'n':
        spec->node_access = WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
        return true;
    case 'z':
        submission->quiet = true;
        return true;
    case 'm':
        return g_str_equal(value, "n");
    default:
        return false;
    }
}

static bool apply_option(struct submission *submission, char letter, const char *value,
                         GError **error)
{
    switch (letter) {
    case 'l':
        return submission_add_resources(submission, value, error);
    case 'W':
        return read_attributes(submission, value, error);
    case 'j':
        return read_join(value, submission->spec->launch, error);
    case 'r':
        return read_no(letter, value, &submission->spec->not_rerunnable, error);
    case 'R':
        return read_no(letter, value, &submission->spec->declines_booking, error);
    case 'v':
        return read_variables(submission, value, error);
    case 'F':
        return read_script_arguments(submission, value, error);
    default:
        break;
    }
    const struct gap *gap = find_gap((char[]){'-', letter, '\0'});
    return apply_plain(submission, letter, value) || !gap || report_gap(submission, gap, error);
}

bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      GError **error)
{
    submission->request.held |= option_given(arguments, "hold");
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct option_spec *spec = arguments->options[i].spec;
        const char *value = arguments->options[i].value;
        if (spec->value && !*value && !strchr("CFv", spec->letter))
            return fail_usage(error, "-%c needs a value: -%c %s", spec->letter, spec->letter,
                              spec->value);
        bool says_nothing = spec->value && !*value;
        if (!says_nothing && !apply_option(submission, spec->letter, value, error))
            return false;
    }
    return true;
}
