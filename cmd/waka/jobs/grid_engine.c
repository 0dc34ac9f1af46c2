/* Grid Engine's options, put into qsub's words. The two share most letters. */
#include <string.h>

#include "cmd/waka/jobs/submission.h"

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

/* Grid Engine counts memory by the slot. */
static void say_resources(struct translation *out, char *const *values)
{
    static const char *const renamed[][2] = {
        {"h_vmem", "pmem"}, {"mem_free", "pmem"}, {"m_mem_free", "pmem"}, {"virtual_free", "pmem"},
        {"h_rss", "pmem"},  {"h_data", "pmem"},   {"vf", "pmem"},         {"mf", "pmem"},
        {"h", "host"},      {"hostname", "host"}, {"gpu", "gpus"},        {"h_cpu", "cput"},
    };
    g_auto(GStrv) items = g_strsplit(values[0], ",", -1);
    for (char **item = items; *item; item++) {
        size_t length = strcspn(*item, "=");
        const char *name = arena_printf(out->arena, "%.*s", (int)length, *item);
        for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
            if (g_str_equal(name, renamed[i][0]))
                name = renamed[i][1];
        if (g_str_equal(name, "exclusive") || g_str_equal(name, "excl"))
            say(out, "-n", NULL);
        else if (g_str_has_prefix(name, "s_") || g_str_equal(name, "h_stack"))
            say(out, "--without-effect", name);
        else
            say(out, "-l", arena_printf(out->arena, "%s%s", name, *item + length));
    }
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
    bool is_shared; /* Torque has it too, so it says nothing of the dialect. */
    bool is_switch;
    const char *becomes; /* With the same value, or if it is a switch, only for y. */
    void (*translate)(struct translation *out, char *const *values);
} grid_engine_words[] = {
    {"-cwd", 0, .becomes = "-d."},
    {"-wd", 1, .becomes = "-d"},
    {"-hold_jid", 1, .becomes = "--after-jobs"},
    {"-hold_jid_ad", 1, .becomes = "--after-jobs"},
    {"-tc", 1, .becomes = "--throttle"},
    {"-terse", 0, .becomes = "--terse"},
    {"-sync", 1, .becomes = "--wait", .is_switch = true},
    {"-b", 1, true, .becomes = "--command", .is_switch = true},
    {"-P", 1, true, .becomes = "-A"},
    {"-pe", 2, .translate = say_slots},
    {"-ar", 1, .translate = say_reservation},
    {"-j", 1, true, .translate = say_join},
    {"-l", 1, true, .translate = say_resources},
    {"-w", 1, true},
    {"-hard", 0, .becomes = "--grid-engine"},
    {"-notify", 0},
    {"-now", 1},
    {"-shell", 1},
    {"-js", 1},
    {"-binding", 1},
    {"-ckpt", 1},
    {"-ac", 1},
};

static const struct word *find_word(const char *typed)
{
    for (size_t i = 0; i < G_N_ELEMENTS(grid_engine_words); i++)
        if (g_str_equal(grid_engine_words[i].typed, typed))
            return &grid_engine_words[i];
    return NULL;
}

/* How many of the words after an option are its values. */
static unsigned count_values(const char *typed)
{
    const struct word *word = find_word(typed);
    if (word)
        return word->values;
    for (const struct option_spec *spec = qsub_options; spec->letter || spec->name; spec++)
        if (typed[1] == '-' ? g_strcmp0(spec->name, typed + 2) == 0
                            : typed[1] == spec->letter && !typed[2])
            return spec->value != NULL;
    return 0;
}

static bool has_values(char *const *option, unsigned count)
{
    for (unsigned i = 1; i <= count; i++)
        if (!option[i])
            return false;
    return true;
}

static bool is_option(char *const *words)
{
    return *words && **words == '-' && (*words)[1] && !g_str_equal(*words, "--") &&
           has_values(words, count_values(*words));
}

static void translate(struct translation *out, const struct word *word, char *const *values)
{
    if (word->translate)
        word->translate(out, values);
    else if (!word->becomes)
        say(out, "--without-effect", word->typed);
    else if (!word->is_switch)
        say(out, word->becomes, word->values ? values[0] : NULL);
    else if (is_yes(values[0]))
        say(out, word->becomes, NULL);
}

char *const *grid_engine_translate(struct arena *arena, char *const *words)
{
    struct translation out = {arena};
    say(&out, "--grid-engine", NULL);
    for (; is_option(words); words += 1 + count_values(*words)) {
        const struct word *word = find_word(*words);
        if (word)
            translate(&out, word, words + 1);
        else
            say(&out, *words, count_values(*words) ? words[1] : NULL);
    }
    /* Whatever follows the script is the script's. */
    if (*words && **words != '-')
        say(&out, "--", NULL);
    for (; *words; words++)
        say(&out, *words, NULL);
    say(&out, NULL, NULL);
    return out.words;
}

char *const *grid_engine_translate_if_meant(struct arena *arena, char *const *words)
{
    for (char *const *at = words; is_option(at); at += 1 + count_values(*at)) {
        const struct word *word = find_word(*at);
        bool says_yes = (g_str_equal(*at, "-j") || g_str_equal(*at, "-b")) && is_yes(at[1]);
        if (word && (!word->is_shared || says_yes))
            return grid_engine_translate(arena, words);
    }
    return words;
}
