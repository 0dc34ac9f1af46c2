#include "sched/config/node_programs.h"

#include "sched/config/values.h"

enum {
    COMMAND_BYTES_MAX = 1024,
    COMMAND_WORDS_MAX = 16,
};

static bool check_program_name(const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    if (g_strv_contains((const char **)parts, ".."))
        return fail(error, INVALID, "'%s' has '..' in it", name);
    if (parts[1] && (!g_path_is_absolute(name) || g_str_has_suffix(name, "/")))
        return fail(error, INVALID,
                    "'%s' is neither the name nor the whole path of a program in the nodes' "
                    "`hook_folders`",
                    name);
    return true;
}

static bool parse_command(struct reading *reading, const char *text, GError **error)
{
    char **words = reading_split(reading, text, " \t");
    if (!*words || strlen(text) > COMMAND_BYTES_MAX || g_strv_length(words) > COMMAND_WORDS_MAX)
        return fail(error, INVALID, "a command has 1 to %d words, and at most %d bytes",
                    COMMAND_WORDS_MAX, COMMAND_BYTES_MAX);
    if (!g_utf8_validate(text, -1, NULL) || strpbrk(text, "'\"\\$`;|&<>"))
        return fail(error, INVALID,
                    "no shell reads it, so it takes only plain words; put the rest in a script");
    if (!check_program_name(words[0], error))
        return false;
    bool is_none = names_include("NONE", text);
    *(char ***)reading->field = is_none ? NULL : words;
    reading->config->has_node_programs |= !is_none;
    return true;
}

const struct value_type command_type = {"command", parse_command};

/* FNV-1a, with the text's NUL. */
static void digest_add(uint64_t *digest, const char *text)
{
    do
        *digest = (*digest ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    while (*text++);
}

/* Returns the number of words. */
static size_t take_command(uint64_t *digest, const char *const *words, char ***field)
{
    size_t count = 0;
    for (; words && words[count]; count++)
        digest_add(digest, words[count]);
    digest_add(digest, "");
    *field = (char **)words;
    return count;
}

Waka__NodePrograms node_programs_of(const struct node_settings *settings)
{
    Waka__NodePrograms programs = WAKA__NODE_PROGRAMS__INIT;
    uint64_t digest = UINT64_C(0xcbf29ce484222325) + (uint64_t)settings->health_interval_s;
    programs.health_interval_s = settings->health_interval_s;
    programs.n_prologue = take_command(&digest, settings->prologue, &programs.prologue);
    programs.n_epilogue = take_command(&digest, settings->epilogue, &programs.epilogue);
    programs.n_health_check = take_command(&digest, settings->health_check, &programs.health_check);
    programs.n_reboot = take_command(&digest, settings->reboot_program, &programs.reboot);
    if (programs.prologue || programs.epilogue || programs.health_check || programs.reboot ||
        programs.health_interval_s)
        programs.id = digest | 1;
    return programs;
}

void power_settings_check(struct config *config)
{
    if (config->power.down_program && config->power.up_program)
        return;
    for (size_t i = 0; i < config->record->n_settings; i++) {
        const struct setting *setting = config->record->settings[i];
        const char *name = *setting->attribute ? setting->attribute : setting->key;
        bool would_save =
            names_include("NODEIDLEPOWERTHRESHOLD NODESUSPENDPROGRAM POWERPOLICY", name) &&
            !names_include("NONE STATIC", setting->value);
        if (would_save)
            remark(config, setting->line, REMARK_UNSUPPORTED,
                   "%s has no effect: power saving needs NODESUSPENDPROGRAM and NODERESUMEPROGRAM",
                   name);
    }
}
