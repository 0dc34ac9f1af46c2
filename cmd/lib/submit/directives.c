/* A job script's text, and the directives at its top. */
#include <string.h>

#include "cmd/lib/submit/submission.h"
#include "sched/text/suggest.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

enum {
    DIRECTIVES_MAX = 1000,
    DIRECTIVE_BYTES_MAX = 128 << 10,
};

/* What a Windows editor adds would break `#!` and every command. A script that holds a NUL carries
 * a binary payload, and is left as it is. */
static void undo_windows_saving(GString *text)
{
    if (strlen(text->str) < text->len)
        return;
    size_t kept = 0;
    size_t at = g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (; at < text->len; at++)
        if (text->str[at] != '\r' || (text->str[at + 1] != '\n' && at + 1 < text->len))
            text->str[kept++] = text->str[at];
    g_string_truncate(text, kept);
}

static bool check_first_line(const char *label, const GString *text, GError **error)
{
    size_t length = strcspn(text->str, "\n");
    if (length < text->len && !text->str[length])
        return fail_usage(
            error, "%s is a program or UTF-16; a job script is plain text, as in UTF-8", label);
    if (memchr(text->str, '\r', length))
        return fail_usage(error, "%s has CR line ends; save it with LF line ends", label);
    return true;
}

static void warn_of_late_interpreter(struct cli *cli, const char *label, const char *text)
{
    size_t blanks = strspn(text, " \t\n");
    if (blanks && g_str_has_prefix(text + blanks, "#!"))
        cli_warn(cli, "%s: #! is read as a comment, because blanks or an empty line come before it",
                 label);
}

/* They come with what is copied from a web page. Only the directives are read from this text. */
static void blank_no_break_spaces(char *text)
{
    while ((text = strstr(text, NO_BREAK_SPACE)))
        memset(text, ' ', strlen(NO_BREAK_SPACE));
}

/* The options in a directive, or NULL if the line is not one. */
static const char *directive_of(const char *line, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (**prefixes && g_str_has_prefix(line, *prefixes) &&
            strchr(" \t-", line[strlen(*prefixes)]))
            return line + strlen(*prefixes);
    return NULL;
}

/* Such as `# PBS -l`, `#pbs -l`, `#PSB -l` and `#SBATCH -n`. `##PBS` is switched off on purpose. */
static bool resembles_directive(const char *line)
{
    static const char *const known[] = {"PBS", "MSUB", "SBATCH", "BSUB"};
    const char *word = line + 1 + strspn(line + 1, " \t");
    size_t length = strcspn(word, " \t");
    const char *rest = word + length + strspn(word + length, " \t");
    if (*word == '#' || (*rest != '-' && !g_str_has_prefix(line, "#PBS")))
        return false;
    g_autofree char *capitals = g_ascii_strup(word, length);
    struct suggestion suggestion = {.typed = capitals};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        suggestion_offer(&suggestion, known[i]);
    return suggestion.nearest || g_str_has_prefix(line, "#$") || g_str_has_prefix(line, "#PBS");
}

/* A word processor's quotation marks would be taken as a part of the value. */
static bool check_quotation_marks(char *const *words, GError **error)
{
    static const char *const marks[] = {"“", "”", "„", "‘", "’"};
    for (; *words; words++) {
        const char *value = strchr(*words, '=') ? strchr(*words, '=') + 1 : *words;
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            if (g_str_has_prefix(*words, marks[i]) || g_str_has_prefix(value, marks[i]))
                return fail_usage(error, "%s has a typographic quotation mark; write \" or '",
                                  *words);
    }
    return true;
}

static bool apply_directive(struct submission *submission, const char *text, bool translates,
                            GError **error)
{
    struct arena *arena = submission->cli->arena;
    if (strlen(text) > DIRECTIVE_BYTES_MAX)
        return fail_usage(error, "the directive is longer than the limit of %d bytes",
                          DIRECTIVE_BYTES_MAX);
    char **words;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, &cause))
        return cause->code == G_SHELL_ERROR_EMPTY_STRING ||
               fail_usage(error, "a quotation mark is not closed, or the line ends in a backslash");
    arena_keep(arena, words, (GDestroyNotify)g_strfreev);
    if (!check_quotation_marks(words, error))
        return false;

    char *const *options =
        (translates ? grid_engine_translate : grid_engine_refuse)(arena, words, error);
    struct arguments arguments;
    if (!options || !arguments_parse(arena, qsub_options, NULL, options, &arguments, error))
        return false;
    if (arguments.n_operands)
        return fail_usage(error,
                          "unexpected '%s': an option begins with a plain -, and a value with "
                          "blanks needs quotation marks",
                          arguments.operands[0]);
    submission->has_directives = true;
    return submission_apply(submission, &arguments, error);
}

static const struct other_scheduler {
    const char *prefix, *name;
} other_schedulers[] = {{"#SBATCH", "Slurm"}, {"#BSUB", "LSF"}};

struct reader {
    struct submission *submission;
    const char *label;
    const char *const *prefixes;
    bool is_grid_engine; /* Whose directives may be anywhere. */
    unsigned line_number;
    unsigned first_command; /* Its line, once it has been met. */
    unsigned directives;
    const struct other_scheduler *other; /* The first whose directive was met. */
    unsigned other_line;
};

static void note_other_scheduler(struct reader *reader, const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(other_schedulers) && !reader->other; i++) {
        const char *options =
            directive_of(line, (const char *[]){other_schedulers[i].prefix, NULL});
        if (options && options[strspn(options, " \t")] == '-') {
            reader->other = &other_schedulers[i];
            reader->other_line = reader->line_number;
        }
    }
}

/* With only those, the script would run on one processor, whatever it asks for. */
static bool check_other_scheduler(const struct reader *reader, GError **error)
{
    return !reader->other || reader->submission->has_directives ||
           fail_usage(error,
                      "%s:%u: %s directives are %s's, which this version does not read, and the "
                      "script has no others; write #PBS lines, or ignore them with -C ''",
                      reader->label, reader->other_line, reader->other->prefix,
                      reader->other->name);
}

static bool read_comment(struct reader *reader, const char *line, GError **error)
{
    struct submission *submission = reader->submission;
    const char *directive = directive_of(line, reader->prefixes);
    const char *prefix = *reader->prefixes ?: "";
    if (!directive && *prefix)
        note_other_scheduler(reader, line);
    if (!directive && (!*prefix || !resembles_directive(line)))
        return true;
    submission->place =
        arena_printf(submission->cli->arena, "%s:%u: ", reader->label, reader->line_number);
    if (++reader->directives > DIRECTIVES_MAX)
        return fail_usage(error, "there are more directives than the limit of %d", DIRECTIVES_MAX);
    if (directive && g_str_has_prefix(line, "#MSUB"))
        submission->spec->launch->dialect = WAKA__LAUNCH__DIALECT__DIALECT_MOAB;
    if (directive)
        return apply_directive(submission, directive, reader->is_grid_engine, error);
    if (submission->spec->launch->dialect == WAKA__LAUNCH__DIALECT__DIALECT_MOAB &&
        !submission->prefix_is_chosen)
        prefix = "#MSUB";
    cli_warn(submission->cli, "%s'%s' is read as a comment: a directive begins with %s and a blank",
             submission->place, line, prefix);
    return true;
}

static bool read_lines(struct reader *reader, char *text, GError **error)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        reader->line_number++;
        g_strstrip(line);
        bool is_directive = directive_of(line, reader->prefixes) != NULL;
        if (reader->is_grid_engine && (is_directive ? !strchr(line, '-') : *line != '#'))
            continue;
        if (reader->first_command && is_directive) {
            cli_warn(reader->submission->cli,
                     "%s:%u: directives from here on have no effect: they follow the command on "
                     "line %u",
                     reader->label, reader->line_number, reader->first_command);
            break;
        }
        if (reader->first_command || !*line)
            continue;
        if (*line != '#' && !is_directive)
            reader->first_command = reader->line_number;
        else if (!read_comment(reader, line, error))
            return false;
    }
    return true;
}

static bool has_directive(const char *text, const char *const *prefixes)
{
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line == '\n') {
        const char *options = directive_of(line + strspn(line, " \t"), prefixes);
        if (options && options[strspn(options, " \t")] == '-')
            return true;
    }
    return false;
}

static const char *const *prefixes_for(const struct submission *submission, const char *text,
                                       const char *const *usual)
{
    static const char *const moab[] = {"#MSUB", NULL}, *const grid_engine[] = {"#$", NULL};
    if (submission->prefix_is_chosen || (!is_grid_engine(submission) && has_directive(text, usual)))
        return usual;
    if (has_directive(text, grid_engine))
        return grid_engine;
    return !has_directive(text, usual) && has_directive(text, moab) ? moab : usual;
}

bool submission_take_script(struct submission *submission, const char *label, GBytes *script,
                            const char *const *prefixes, GError **error)
{
    struct arena *arena = submission->cli->arena;
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(script, NULL), g_bytes_get_size(script));
    undo_windows_saving(text);
    if (!check_first_line(label, text, error))
        return false;
    submission->request.script = (ProtobufCBinaryData){
        text->len, arena_keep(arena, g_memdup2(text->str, text->len), g_free)};
    warn_of_late_interpreter(submission->cli, label, text->str);

    blank_no_break_spaces(text->str);
    prefixes = prefixes_for(submission, text->str, prefixes);
    struct reader reader = {submission, label, prefixes, g_strcmp0(*prefixes, "#$") == 0};
    if (read_lines(&reader, text->str, error))
        return check_other_scheduler(&reader, error);
    g_prefix_error(error, "%s", submission->place);
    return false;
}
