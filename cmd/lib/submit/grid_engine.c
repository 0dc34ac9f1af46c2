/* Grid Engine's options, put into qsub's words. The two share most letters. */
#include <string.h>

#include "cmd/lib/submit/submission.h"

struct translation {
    struct arena *arena;
    size_t n_words;
    char **words;
};

static void say(struct translation *out, const char *option, const char *value)
{
    arena_append(out->arena, out, words, (char *)option);
    if (value)
        arena_append(out->arena, out, words, (char *)value);
}

static bool is_yes(const char *value)
{
    return g_ascii_strcasecmp(value, "y") == 0 || g_ascii_strcasecmp(value, "yes") == 0;
}

static bool is_yes_or_no(const char *value)
{
    return is_yes(value) || g_ascii_strcasecmp(value, "n") == 0 ||
           g_ascii_strcasecmp(value, "no") == 0;
}

/* A site names its parallel environments itself; these are the usual names for one node. Of a
 * range of slots, the least is taken. */
static void say_slots(struct translation *out, char *const *values)
{
    static const char *const one_node[] = {"smp",    "shm",    "shared", "thread", "omp",
                                           "openmp", "serial", "local",  "single", "multicore"};
    g_autofree char *name = g_ascii_strdown(values[0], -1);
    const char *resource = "procs";
    for (size_t i = 0; i < G_N_ELEMENTS(one_node); i++)
        if (strstr(name, one_node[i]))
            resource = "ncpus";
    const char *slots = values[1][0] == '-' ? "1" : values[1];
    say(out, "-l", arena_printf(out->arena, "%s=%.*s", resource, (int)strcspn(slots, "-"), slots));
}

/* In a time, an empty field is 0: `2::` is two hours. */
static const char *with_zeros(struct arena *arena, const char *assignment)
{
    char **fields = g_strsplit(assignment + (*assignment == '='), ":", -1);
    arena_keep(arena, fields, (GDestroyNotify)g_strfreev);
    if (g_strv_length(fields) != 3)
        return assignment;
    return arena_printf(arena, "=%s:%s:%s", *fields[0] ? fields[0] : "0",
                        *fields[1] ? fields[1] : "0", *fields[2] ? fields[2] : "0");
}

static void say_resources(struct translation *out, char *const *values)
{
    static const char *const renamed[][2] = {{"h", "host"},
                                             {"hostname", "host"},
                                             {"gpu", "gpus"},
                                             {"h_cpu", "cput"},
                                             {"excl", "exclusive"}};
    static const char *const harmless[] = {"h_stack", "s_stack", "s_cpu", "s_core",
                                           "s_data",  "s_fsize", "s_rss", NULL};
    g_auto(GStrv) items = g_strsplit(values[0], ",", -1);
    for (char **item = items; *item; item++) {
        size_t length = strcspn(*item, "=");
        const char *name = arena_printf(out->arena, "%.*s", (int)length, *item);
        for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
            if (g_str_equal(name, renamed[i][0]))
                name = renamed[i][1];
        bool is_false =
            g_ascii_strcasecmp(*item + length, "=false") == 0 || g_str_equal(*item + length, "=0");
        const char *assignment =
            g_str_has_suffix(name, "_rt") ? with_zeros(out->arena, *item + length) : *item + length;
        if (g_strv_contains(harmless, name))
            say(out, "--without-effect", name);
        else if (!g_str_equal(name, "exclusive"))
            say(out, "-l", arena_printf(out->arena, "%s%s", name, assignment));
        else if (!is_false)
            say(out, "-n", NULL);
    }
}

static bool is_validation_level(const char *value)
{
    return strlen(value) == 1 && strchr("ewnpv", *value);
}

/* With v or p, nothing is submitted. */
static void say_validation(struct translation *out, char *const *values)
{
    if (!is_validation_level(values[0]))
        say(out, "-w", values[0]);
    else if (strchr("vp", *values[0]))
        say(out, "--check", NULL);
    else
        say(out, "--without-effect", "-w");
}

static void say_sync(struct translation *out, char *const *values)
{
    say(out, "-W", arena_printf(out->arena, "block=%s", values[0]));
}

static void say_shell(struct translation *out, char *const *values)
{
    if (!is_yes(values[0]))
        say(out, "--without-shell", NULL);
}

static void say_reservation(struct translation *out, char *const *values)
{
    say(out, "-l", arena_printf(out->arena, "advres=%s", values[0]));
}

static void say_join(struct translation *out, char *const *values)
{
    say(out, "-j", is_yes(values[0]) ? "oe" : is_yes_or_no(values[0]) ? "n" : values[0]);
}

static const struct word {
    const char *typed;
    unsigned values;
    bool is_shared;      /* Torque has it too, so it says nothing of the dialect. */
    bool is_switch;      /* It takes y or n. */
    const char *lacking; /* Then it is refused, or if it is a switch, y is. */
    const char *becomes; /* With the same value, or if it is a switch, only for y. */
    void (*translate)(struct translation *out, char *const *values);
} grid_engine_words[] = {
    {"-cwd", 0, .becomes = "-d."},
    {"-wd", 1, .becomes = "-d"},
    {"-hold_jid", 1, .becomes = "--after-jobs"},
    {"-hold_jid_ad", 1, .becomes = "--after-jobs"},
    {"-tc", 1, .becomes = "--throttle"},
    {"-terse", 0, .becomes = "--terse"},
    {"-sync", 1, .translate = say_sync, .is_switch = true},
    {"-b", 1, true, .becomes = "--command", .is_switch = true},
    {"-P", 1, true, .becomes = "-A"},
    {"-pe", 2, .translate = say_slots},
    {"-ar", 1, .translate = say_reservation},
    {"-j", 1, true, .translate = say_join},
    {"-l", 1, true, .translate = say_resources},
    {"-w", 1, true, .translate = say_validation},
    {"-verify", 0, .becomes = "--check"},
    {"-shell", 1, .translate = say_shell, .is_switch = true},
    {"-hard", 0, .becomes = "--grid-engine"},
    {"-notify", 0},
    {"-js", 1},
    {"-binding", 1},
    {"-ckpt", 1},
    {"-ac", 1},
    {"-now", 1, .lacking = "jobs that start at once or never", .is_switch = true},
    {"-soft", 0, .lacking = "soft requests"},
    {"-clear", 0, .lacking = "way to take back options; leave them out"},
};

/* The rest of its words, which must not be read as letters: `-verbose` is not `-v erbose`. */
static const char *const unsupported_words[] = {
    "-adds",    "-bgio",    "-clearp", "-clears",  "-dc",      "-display", "-dl",
    "-inherit", "-jc",      "-jsv",    "-masterl", "-masterq", "-mbind",   "-mods",
    "-noshell", "-nostdin", "-ot",     "-par",     "-pty",     "-rdi",     "-rou",
    "-sc",      "-tcon",    "-umask",  "-verbose", "-version", "-xd",      NULL};

static const struct word *find_word(const char *typed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(grid_engine_words); i++)
        if (g_str_equal(grid_engine_words[i].typed, typed))
            return &grid_engine_words[i];
    return NULL;
}

static bool takes_value(char letter, const char *name)
{
    for (const struct option_spec *spec = qsub_options; spec->letter || spec->name; spec++)
        if (name ? g_strcmp0(spec->name, name) == 0 : spec->letter == letter)
            return spec->value != NULL;
    return false;
}

/* How many of the words after an option are its values. */
static unsigned count_values(const char *typed)
{
    const struct word *word = find_word(typed);
    if (word)
        return word->values;
    if (g_strv_contains(unsupported_words, typed))
        return 0;
    if (typed[1] == '-')
        return takes_value(0, typed + 2);
    for (const char *letter = typed + 1; *letter; letter++)
        if (takes_value(*letter, NULL))
            return !letter[1];
    return 0;
}

static bool is_option(const char *word)
{
    return word && *word == '-' && word[1] && !g_str_equal(word, "--");
}

/* What follows an option and its values, some of which may be missing. */
static char *const *after_option(char *const *option)
{
    char *const *next = option + 1;
    for (unsigned left = count_values(*option); left && *next; left--)
        next++;
    return next;
}

static bool check_word(const struct word *word, char *const *option, GError **error)
{
    if (after_option(option) != option + 1 + word->values)
        return fail_usage(error, "%s needs %s", *option,
                          word->values > 1 ? "two values" : "a value");
    if (word->is_switch && !is_yes_or_no(option[1]))
        return fail_usage(error, "%s takes y or n, not '%s'", *option, option[1]);
    return !word->lacking || (word->is_switch && !is_yes(option[1])) ||
           fail_unsupported(error, *option, word->lacking);
}

static void translate(struct translation *out, const struct word *word, char *const *values)
{
    if (word->translate)
        word->translate(out, values);
    else if (word->is_switch && !is_yes(values[0]))
        return;
    else if (word->becomes)
        say(out, word->becomes, word->values && !word->is_switch ? values[0] : NULL);
    else
        say(out, "--without-effect", word->typed);
}

static bool translate_option(struct translation *out, char *const *option, GError **error)
{
    const struct word *word = find_word(*option);
    if (g_strv_contains(unsupported_words, *option))
        return fail_unsupported(error, *option, "such option of Grid Engine's");
    if (word && !check_word(word, option, error))
        return false;
    if (word)
        translate(out, word, option + 1);
    else
        say(out, *option, count_values(*option) ? option[1] : NULL);
    return true;
}

char *const *grid_engine_translate(struct arena *arena, char *const *words, GError **error)
{
    struct translation out = {arena};
    say(&out, "--grid-engine", NULL);
    for (; is_option(*words); words = after_option(words))
        if (!translate_option(&out, words, error))
            return NULL;
    for (; *words; words++)
        say(&out, *words, NULL);
    say(&out, NULL, NULL);
    return out.words;
}

static bool is_own_word(const char *typed)
{
    const struct word *word = find_word(typed);
    return word ? !word->is_shared : g_strv_contains(unsupported_words, typed);
}

/* A letter that Torque has too, with a value that only Grid Engine takes. */
static bool has_own_value(char *const *option)
{
    if (g_str_equal(*option, "-j") || g_str_equal(*option, "-b"))
        return option[1] && is_yes(option[1]);
    return g_str_equal(*option, "-w") && option[1] && is_validation_level(option[1]);
}

char *const *grid_engine_translate_if_meant(struct arena *arena, char *const *words, GError **error)
{
    for (char *const *at = words; is_option(*at); at = after_option(at))
        if (is_own_word(*at) || has_own_value(at))
            return grid_engine_translate(arena, words, error);
    return words;
}

char *const *grid_engine_refuse(struct arena *arena, char *const *words, GError **error)
{
    for (char *const *at = words; is_option(*at); at = after_option(at)) {
        if (is_own_word(*at)) {
            (void)fail_usage(
                error,
                "%s is Grid Engine's, and is read only in #$ lines and on qsub's command line",
                *at);
            return NULL;
        }
    }
    return words;
}
