/* A script's `#SBATCH` lines, and then its `#PBS` lines, which Slurm reads too and lets override.
 * Both count only in the first column, and before the first command. */
#include <string.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/submit/directives.h"
#include "cmd/lib/submit/resources.h"
#include "proto/base/idioms.h"
#include "sched/text/suggest.h"

#define BLANKS " \t"

struct header_reader {
    struct submission *submission;
    unsigned directives;
    GString *pbs_lines; /* The header with all else left out, so that lines keep their numbers. */
};

/* Unlike in a shell, `#` ends the line even within a word, and a backslash joins no lines. Returns
 * what follows the word, or NULL if a quotation is left open. */
static const char *take_word(const char *at, GString *word)
{
    char quote = 0;
    for (; *at && (quote || !strchr(BLANKS "#", *at)); at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(word, *++at);
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("\"'", *at))
            quote = *at;
        else if (*at != '\\')
            g_string_append_c(word, *at);
    }
    return quote ? NULL : at;
}

static char **split_words(struct arena *arena, const char *text, GError **error)
{
    GPtrArray *words = arena_list(arena);
    while (*(text += strspn(text, BLANKS)) && *text != '#' && !g_str_equal(text, "\\")) {
        g_autoptr(GString) word = g_string_new(NULL);
        if (!(text = take_word(text, word)))
            return fail_null(error, INVALID, "a quotation mark is not closed");
        g_ptr_array_add(words, arena_printf(arena, "%s", word->str));
    }
    g_ptr_array_add(words, NULL);
    return (char **)words->pdata;
}

static bool apply_line(struct submission *submission, const char *options, GError **error)
{
    char **words = split_words(submission->cli->arena, options, error);
    if (!words)
        return false;
    if (*words && (!g_ascii_strcasecmp(*words, "hetjob") || !g_ascii_strcasecmp(*words, "packjob")))
        return slurm_fail_heterogeneous(error, *words);
    return directives_apply_words(submission, slurm_options, OPTIONS_BY_PREFIX, words, error);
}

/* Such as `#sbatch -n`, `#SBTACH -n` and `#BSUB -n`. `##SBATCH` and `# SBATCH` are how people
 * switch a line off. */
static bool resembles_directive(const struct header_reader *reader, const char *line)
{
    size_t length = strcspn(line, BLANKS);
    if (!g_ascii_isalpha(line[1]) || line[length + strspn(line + length, BLANKS)] != '-')
        return false;
    g_autofree char *capitals = g_ascii_strup(line + 1, (gssize)length - 1);
    struct suggestion suggestion = {.typed = capitals};
    suggestion_offer(&suggestion, "SBATCH");
    return suggestion.nearest || g_str_equal(capitals, "SLURM") ||
           (g_str_equal(capitals, "BSUB") && !slurm_reading(reader->submission)->ignores_pbs);
}

static bool read_comment(struct header_reader *reader, const char *label, unsigned number,
                         const char *line, GError **error)
{
    struct submission *submission = reader->submission;
    const char *comment = line + strspn(line, BLANKS);
    bool is_directive = g_str_has_prefix(line, SLURM_PREFIX);
    g_string_append_printf(reader->pbs_lines, "%s\n",
                           g_str_has_prefix(line, torque_dialect.prefix) ? line : "");
    if (!is_directive && (!*comment || !resembles_directive(reader, comment)))
        return true;
    submission->place = arena_printf(submission->cli->arena, "%s:%u: ", label, number);
    if (!directives_check_limits(++reader->directives, strlen(line), error))
        return false;
    if (is_directive)
        return apply_line(submission, line + strlen(SLURM_PREFIX), error);
    cli_warn(submission->cli, "%s'%s' is read as a comment: a directive has %s in the first column",
             submission->place, comment, SLURM_PREFIX);
    return true;
}

/* One that follows a `#!` line of its own is part of a script that this one writes. */
static void warn_of_late_directive(struct cli *cli, const char *label, unsigned first_command,
                                   char *rest)
{
    unsigned number = first_command;
    for (const char *line; (line = strsep(&rest, "\n")) && !strstr(line, "#!");) {
        number++;
        if (g_str_has_prefix(line, SLURM_PREFIX)) {
            cli_warn(cli,
                     "%s:%u: directives from here on have no effect: they follow the command on "
                     "line %u",
                     label, number, first_command);
            return;
        }
    }
}

/* To Torque a bare number is seconds, but the script has run with Slurm's minutes. */
static bool read_bare_time_again(struct submission *submission, GError **error)
{
    const char *time = resources_listed(submission, "walltime");
    return !time || time[strspn(time, G_CSET_DIGITS)] || slurm_read_time(submission, time, error);
}

static bool read_pbs_lines(struct submission *submission, const char *label, char *lines,
                           GError **error)
{
    const char *variable = cli_getenv(submission->cli, "SBATCH_IGNORE_PBS");
    if (!lines[strspn(lines, "\n")] || slurm_reading(submission)->ignores_pbs ||
        (variable && !g_str_equal(variable, "0")))
        return true;
    const struct dialect *own = submission->dialect;
    resources_inherit(submission);
    submission->dialect = &torque_dialect;
    submission->bare_sizes_are_mb = true;
    bool is_read = directives_read_lines(submission, label, lines, error) &&
                   torque_dialect.finish(submission, error) &&
                   read_bare_time_again(submission, error);
    submission->dialect = own;
    submission->bare_sizes_are_mb = false;
    g_ptr_array_set_size(submission->resource_list, 0);
    return is_read ? slurm_adopt_torques_request(submission, error)
                   : fail_within(error, "#PBS lines are read unless you give --ignore-pbs: ");
}

/* Only sbatch insists on one, and not in a scenario. */
static bool check_is_script(const struct submission *submission, const char *label,
                            const char *text, GError **error)
{
    const struct cli *cli = submission->cli;
    if (cli->command->dialect != submission->dialect || cli->is_simulated ||
        g_str_has_prefix(text, "#!"))
        return true;
    return *text ? fail(error, INVALID,
                        "%s does not look like a batch script: its first line must begin with #! "
                        "and an interpreter, as in #!/bin/sh",
                        label)
                 : fail(error, INVALID, "%s is empty", label);
}

bool slurm_read_directives(struct submission *submission, const char *label, char *text,
                           GError **error)
{
    if (!check_is_script(submission, label, text, error))
        return false;
    g_autoptr(GString) pbs_lines = g_string_new(NULL);
    struct header_reader reader = {submission, .pbs_lines = pbs_lines};
    unsigned number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        if (!strchr("#", line[strspn(line, BLANKS)]))
            break;
        if (!read_comment(&reader, label, number, g_strchomp(line), error))
            return fail_within(error, "%s", submission->place);
    }
    submission->place = "";
    warn_of_late_directive(submission->cli, label, number, text);
    return read_pbs_lines(submission, label, pbs_lines->str, error);
}
