/* The options of qsub and `waka submit`, and what each does to a submission. */
#include <string.h>

#include "cmd/lib/submit/submission.h"

/* clang-format off */
#define ALTERABLE_OPTIONS                                                                          \
    {'N', "name", "NAME", "the job's name; by default the script's"},                              \
    {'l', "resources", "LIST", "such as nodes=2:ppn=8,mem=4gb,walltime=1:00:00"},                  \
    {'q', "queue", "CLASS", "the class"},                                                          \
    {'A', "account", "NAME", "the account"},                                                       \
    {'o', "output", "PATH", "the file or directory for standard output"},                          \
    {'e', "error", "PATH", "the same for standard error"},                                         \
    {'j', "join", "oe|eo|n", "put both streams in the output file, or in the error file"},         \
    {'S', "shell", "PATH", "the interpreter"},                                                     \
    {'t', "array", "RANGES[%N]", "an array, such as 1-100, of which N run at a time"},             \
    {'a', "start", "TIME", "not before [[[[CC]YY]MM]DD]hhmm[.SS], or +DURATION from now"},         \
    {'W', NULL, "KEY=VALUE", "depend=afterok:JOB, group_list=GROUP, umask=0027, x=KEY:VALUE"},     \
    {'m', "mail", "abe|n", "send mail when the job is aborted, begins or ends"},                   \
    {'M', "mail-to", "ADDRESS,...", "to these, instead of you"},                                   \
    {'r', NULL, "y|n", "whether the job may be run again; by default y"},                          \
    {'R', NULL, "y|n", "whether it may have a priority reservation; by default y"},                \
    {'n', "exclusive", NULL, "share no node with another job"},                                    \
    {'c', NULL, "OPTIONS"}, {'k', NULL, "STREAMS"}, {'p', NULL, "PRIORITY"}, {'u', NULL, "USER"}

/* Those without help are other systems' spellings, or are known only to be explained. */
#define JOB_OPTIONS                                                                                \
    ALTERABLE_OPTIONS,                                                                             \
    {'d', "directory", "DIR", "where the job starts; by default your home"},                       \
    {'w', NULL, "DIR", "PBS_O_WORKDIR; by default that of -d, or this directory"},                 \
    {'V', "export-all", NULL, "pass on the whole environment"},                                    \
    {'v', "export", "A=1,B", "pass on these variables"},                                           \
    {'F', "arguments", "WORDS", "the script's arguments"},                                         \
    {'C', NULL, "PREFIX", "what directives begin with"},                                           \
    {'I', "interactive", NULL, "a shell on this terminal, in place of a script"},                  \
    {'x', NULL, NULL, "with -I: the operands are a command to run in it"},                         \
    {'z', NULL, NULL, "do not print the job's id"},                                                \
    {0, "after-jobs", "JOB|NAME,...", "start once these jobs of yours have ended"},                \
    {0, "command", NULL, "the operands are a program and its arguments, or one shell line"},       \
    {0, "wait", NULL, "wait until it ends, and exit with its status"},                             \
    {0, "grid-engine"}, {0, "terse"}, {0, "throttle", "N"}, {0, "without-effect", "WORD"},         \
    {0, "without-shell"}, {0, "dry-run"},                                                          \
    {'b', NULL, "SECONDS"}, {'D', NULL, "DIR"}, {'E'}, {'f'}, {'J', NULL, "RANGE"},                \
    {'P', NULL, "USER"}, {'X'}
/* clang-format on */

const struct option_spec qsub_options[] = {
    JOB_OPTIONS,
    {'h', "hold", NULL, "submit it with a user hold"},
    {0, "check"},
    {0},
};

const struct option_spec submit_options[] = {
    JOB_OPTIONS,
    {0, "hold", NULL, "submit it with a user hold"},
    {0, "check", NULL, "submit nothing: print how the script and the options were read"},
    {0},
};

const struct option_spec alter_options[] = {ALTERABLE_OPTIONS, FORCE_WALLTIME_OPTION, {0}};

const struct option_spec qalter_options[] = {
    ALTERABLE_OPTIONS,
    FORCE_WALLTIME_OPTION,
    {'h', NULL, "LETTERS", "add these holds, as qhold does; n lifts the user's"},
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
    {"-b", "set WAKA_TIMEOUT instead"},
    {"-c", "jobs are not checkpointed"},
    {"-D", .lacking = "root directories"},
    {"-f", "a job ends or is requeued when it loses a node"},
    {"-k", "output is written straight to its file"},
    {"-p", "priority comes from the site's policy"},
    {"-P", .lacking = "submission for another user"},
    {"-u", .lacking = "submission for another user"},
    {"-X", .lacking = "X11 forwarding"},
    {"-W stagein", .lacking = "file staging"},
    {"-W stageout", .lacking = "file staging"},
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
    const char *host = submission_before(submission, value, ":/");
    const char *rest = value + strlen(host);
    if (rest[0] != ':' || !rest[1] || (*host && !strchr("/$~", rest[1])))
        return value;
    if (*host && !g_str_equal(host, "localhost") && g_strcmp0(host, submission->cli->host) != 0)
        submission_warn_no_effect(submission, host, "output is written on the job's first node");
    return rest + 1;
}

static bool read_script_arguments(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    /* The added word is lost if a # has begun a comment. */
    g_autofree char *marked = g_strconcat(value, " \1", NULL);
    char **words = NULL;
    int count = 0;
    if (g_shell_parse_argv(marked, &count, &words, NULL))
        arena_keep(arena, words, (GDestroyNotify)g_strfreev);
    if (!words || !g_str_equal(words[count - 1], "\1"))
        return fail_usage(
            error, "-F %s: close each quotation mark, and quote a # that begins a word", value);
    Waka__Launch *launch = submission->spec->launch;
    launch->n_arguments = 0;
    launch->arguments = NULL;
    for (; words[1]; words++)
        arena_append(arena, launch, arguments, binary_of_string(*words));
    return true;
}

/* In a #PBS line, what follows an @ can only be a server. */
static bool read_queue(struct submission *submission, const char *value, GError **error)
{
    submission->spec->queue = submission_before(submission, value, "@");
    const char *host = strchr(value, '@');
    bool is_server = !host || !host[1] || (*submission->place && !is_grid_engine(submission));
    submission->queue_host = is_server ? NULL : host + 1;
    return is_server || !strpbrk(host + 1, "@,*?[|") ||
           fail_unsupported(error, value, "choice of hosts after a class; name one host");
}

static bool read_attribute(struct submission *submission, const char *item, GError **error)
{
    const char *key = submission_before(submission, item, "=");
    const char *value = item[strlen(key)] ? item + strlen(key) + 1 : "";
    g_autofree char *name = g_strconcat("-W ", key, NULL);
    if (find_gap(name))
        return report_gap(submission, find_gap(name), error);
    if (g_ascii_strcasecmp(key, "depend") == 0)
        return order_read_depend(submission, value, error);
    if (g_ascii_strcasecmp(key, "umask") == 0)
        return environment_read_umask(submission, value, error);
    if (*value && g_ascii_strcasecmp(key, "x") == 0)
        return submission_add_extensions(submission, value, error);
    if (g_ascii_strcasecmp(key, "block") == 0) {
        protobuf_c_boolean is_no = false;
        bool read = read_no('W', value, &is_no, error);
        submission->waits = !is_no;
        return read;
    }
    if (!*value || g_ascii_strcasecmp(key, "group_list") != 0 || strchr(value, ','))
        return fail_usage(
            error,
            "-W takes depend=KIND:JOB, group_list=GROUP, umask=MASK or x=KEY:VALUE, not '%s'",
            item);
    submission->spec->group = submission_before(submission, value, "@");
    return true;
}

/* A comma may also be within a value, so only one before a key ends it. */
static bool read_attributes(struct submission *submission, const char *list, GError **error)
{
    char **items =
        g_regex_split_simple(",(?=(?:depend|x|group_list|block|umask|stagein|stageout)=)", list,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0);
    arena_keep(submission->cli->arena, items, (GDestroyNotify)g_strfreev);
    for (; *items; items++)
        if (!read_attribute(submission, *items, error))
            return false;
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
        spec->launch->shell = binary_of_string(submission_before(submission, value, "@"));
        return true;
    case 'V':
        submission->whole_environment = true;
        return true;
    case 'n':
        spec->node_access = WAKA__NODE_ACCESS__NODE_ACCESS_SINGLE_JOB;
        return true;
    case 'I':
        spec->launch->interactive = true;
        return true;
    case 'x':
        submission->runs_command = true;
        return true;
    case 'z':
        submission->quiet = true;
        return true;
    case 'E':
        spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_MOAB;
        return true;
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
    case 'q':
        return read_queue(submission, value, error);
    case 'W':
        return read_attributes(submission, value, error);
    case 't':
    case 'J':
        return order_read_array(submission, value, error);
    case 'a':
        return order_read_start(submission, value, error);
    case 'm':
        return order_read_mail_events(submission, value, error);
    case 'M':
        return order_read_recipients(submission, value, error);
    case 'j':
        return read_join(value, submission->spec->launch, error);
    case 'r':
        return read_no(letter, value, &submission->spec->not_rerunnable, error);
    case 'R':
        return read_no(letter, value, &submission->spec->declines_booking, error);
    case 'v':
        return environment_read_variables(submission, value, error);
    case 'F':
        return read_script_arguments(submission, value, error);
    default:
        break;
    }
    const struct gap *gap = find_gap((char[]){'-', letter, '\0'});
    return apply_plain(submission, letter, value) || !gap || report_gap(submission, gap, error);
}

static bool apply_named(struct submission *submission, const char *name, const char *value,
                        GError **error)
{
    if (g_str_equal(name, "after-jobs"))
        return order_read_awaited(submission, value, error);
    if (g_str_equal(name, "throttle"))
        return order_read_throttle(submission, value, error);
    if (g_str_equal(name, "without-effect"))
        submission_warn_no_effect(submission, value, "Waka has nothing like it");
    if (g_str_equal(name, "grid-engine"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE;
    submission->waits |= g_str_equal(name, "wait");
    submission->only_checks |= g_str_equal(name, "check") || g_str_equal(name, "dry-run");
    submission->without_shell |= g_str_equal(name, "without-shell");
    submission->terse |= g_str_equal(name, "terse");
    return true;
}

/* The command line was read before the script showed that it is Grid Engine's. */
static bool needs_translation(const struct submission *submission,
                              const struct arguments *arguments, char letter)
{
    return letter && strchr("bjlPw", letter) && is_grid_engine(submission) && !*submission->place &&
           !option_given(arguments, "grid-engine");
}

static bool apply_translated(struct submission *submission, char letter, const char *value,
                             GError **error)
{
    struct arena *arena = submission->cli->arena;
    char *typed[] = {arena_printf(arena, "-%c", letter), (char *)value, NULL};
    char *const *words = grid_engine_translate(arena, typed, error);
    struct arguments arguments;
    return words && arguments_parse(arena, qsub_options, NULL, words, &arguments, error) &&
           submission_apply(submission, &arguments, error);
}

bool submission_apply(struct submission *submission, const struct arguments *arguments,
                      GError **error)
{
    submission->request.held |= option_given(arguments, "hold");
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct option_spec *spec = arguments->options[i].spec;
        const char *value = arguments->options[i].value;
        if (!spec->letter && !apply_named(submission, spec->name, value, error))
            return false;
        if (spec->value && !*value && !strchr("CFv", spec->letter))
            return fail_usage(error, "-%c needs a value: -%c %s", spec->letter, spec->letter,
                              spec->value);
        bool says_nothing = spec->value && !*value;
        __auto_type apply = needs_translation(submission, arguments, spec->letter)
                                ? apply_translated
                                : apply_option;
        if (!says_nothing && !apply(submission, spec->letter, value, error))
            return false;
    }
    return true;
}
