/* A script is first made what its writer meant, whatever editor saved it. Then the prefixes whose
 * lines are to be read are chosen, which settles the dialect, and each such line is split as a
 * shell would and applied like a command line. */
#include "cmd/lib/submit/directives.h"

#include <string.h>

#include "cmd/lib/submit/dialect.h"
#include "proto/base/idioms.h"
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

/* They come with what is copied from a web page. Only the directives are read from this text. */
static void blank_no_break_spaces(char *text)
{
    while ((text = strstr(text, NO_BREAK_SPACE)))
        memset(text, ' ', strlen(NO_BREAK_SPACE));
}

/* The options in a directive, or NULL if the line is not one. */
static const char *after_prefix(const char *line, const char *prefix)
{
    bool has_it = prefix && *prefix && g_str_has_prefix(line, prefix) &&
                  strchr(" \t\n-", line[strlen(prefix)]);
    return has_it ? line + strlen(prefix) : NULL;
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

/* The dialects whose directives are read, each with its prefix. */
struct prefixes {
    size_t n_items;
    struct prefix {
        const char *text;
        const struct dialect *dialect;
    } * items;
};

struct directive_reader {
    struct submission *submission;
    const char *label;
    struct prefixes prefixes;
    char *rest; /* Of the text, or NULL at its end. */
    unsigned line_number;
    unsigned first_command; /* Its line, once it has been met. */
    unsigned directives;
    bool has_applied;
    unsigned lsf_line; /* That of the first `#BSUB` directive. */
};

/* Choosing the dialect */

static bool has_options(const char *line, const char *prefix)
{
    const char *options = after_prefix(line, prefix);
    return options && options[strspn(options, " \t")] == '-';
}

static bool has_directive(const char *text, struct prefix prefix)
{
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line == '\n') {
        line += strspn(line, " \t");
        if (has_options(line, prefix.text))
            return true;
        if (!strchr("#\n", *line) && !prefix.dialect->directives_anywhere)
            return false;
    }
    return false;
}

static struct prefixes only(const struct cli *cli, struct prefix prefix)
{
    return (struct prefixes){1, arena_copy(cli->arena, &prefix)};
}

/* A prefix that is no dialect's stands in for that of the command. */
static struct prefix chosen_prefix(const struct submission *submission)
{
    const struct dialect *owner = submission->dialect;
    while (!submission->dialect->prefix && owner->base)
        owner = owner->base;
    for (const struct dialect *const *dialect = submission->cli->dialects; *dialect; dialect++)
        if (g_strcmp0((*dialect)->prefix, submission->prefix) == 0)
            owner = *dialect;
    return (struct prefix){submission->prefix, owner};
}

/* Those of the dialect that claimed the command line, or else those of the command and its bases.
 * If the script has none of them, any that it does have. */
static struct prefixes choose_prefixes(const struct submission *submission, const char *text)
{
    struct cli *cli = submission->cli;
    const struct dialect *own = cli->command->dialect;
    struct prefix claimed = {submission->dialect->prefix, submission->dialect};
    if (submission->prefix)
        return only(cli, chosen_prefix(submission));
    if (claimed.dialect != own && has_directive(text, claimed))
        return only(cli, claimed);

    struct prefixes usual = {0};
    bool has_usual = false;
    const char *renamed = own->prefix_variable ? cli_getenv(cli, own->prefix_variable) : NULL;
    for (const struct dialect *dialect = own; dialect; dialect = dialect->base) {
        struct prefix prefix = {dialect == own && renamed ? renamed : dialect->prefix, dialect};
        if (prefix.text)
            arena_append(cli->arena, &usual, items, prefix);
        has_usual |= has_directive(text, prefix);
    }
    for (const struct dialect *const *other = submission->cli->dialects; *other && !has_usual;
         other++)
        if (*other != own && has_directive(text, (struct prefix){(*other)->prefix, *other}))
            return only(cli, (struct prefix){(*other)->prefix, *other});
    return usual;
}

/* `#PBS` lines leave a job of msub's Moab's, but make one of `waka submit` Torque's. */
static void settle_dialect(struct directive_reader *reader)
{
    struct submission *submission = reader->submission;
    if (submission->dialect != submission->cli->command->dialect)
        return;
    for (size_t i = 0; i < reader->prefixes.n_items; i++) {
        struct prefix prefix = reader->prefixes.items[i];
        if (has_directive(reader->rest, prefix) &&
            !(submission->dialect->prefix && dialect_extends(submission->dialect, prefix.dialect)))
            submission->dialect = prefix.dialect;
    }
}

/* Reading the directives */

static const struct prefix *prefix_of(const struct directive_reader *reader, const char *line)
{
    for (size_t i = 0; i < reader->prefixes.n_items; i++)
        if (after_prefix(line, reader->prefixes.items[i].text))
            return &reader->prefixes.items[i];
    return NULL;
}

static char *next_line(struct directive_reader *reader)
{
    char *line = strsep(&reader->rest, "\n");
    reader->line_number++;
    return line ? g_strstrip(line) : NULL;
}

bool directives_check_limits(unsigned count, size_t length, GError **error)
{
    if (count > DIRECTIVES_MAX)
        return fail_usage(error, "there are more directives than the limit of %d", DIRECTIVES_MAX);
    return length <= DIRECTIVE_BYTES_MAX ||
           fail_usage(error, "the directive is longer than the limit of %d bytes",
                      DIRECTIVE_BYTES_MAX);
}

static bool count_directive(struct directive_reader *reader, GError **error)
{
    return directives_check_limits(++reader->directives, 0, error);
}

/* A backslash joins the next line, which may repeat the prefix. One in a remark does not. */
static bool join_lines(struct directive_reader *reader, const char *prefix, GString *text,
                       GError **error)
{
    while (text->len <= DIRECTIVE_BYTES_MAX && g_str_has_suffix(text->str, "\\") &&
           !strstr(text->str, " #") && reader->rest) {
        if (!count_directive(reader, error))
            return false;
        const char *line = next_line(reader);
        line = after_prefix(line, prefix) ?: line;
        line += strspn(line, " \t");
        g_string_truncate(text, text->len - 1);
        g_string_append_printf(text, "%s%s", *line == '-' ? " " : "", line);
    }
    return directives_check_limits(reader->directives, text->len, error);
}

bool directives_apply_words(struct submission *submission, const struct option_spec *table,
                            unsigned syntax, char *const *words, GError **error)
{
    struct arguments arguments;
    if (!check_quotation_marks(words, error) ||
        !arguments_parse(submission->cli->arena, table, NULL, words, syntax, &arguments, error))
        return false;
    if (arguments.n_operands)
        return fail_usage(error,
                          "unexpected '%s': an option begins with a plain -, and a value with "
                          "blanks needs quotation marks",
                          arguments.operands[0]);
    return submission_apply(submission, &arguments, 0, error);
}

/* `options` is what follows the prefix. */
static bool apply_line(struct directive_reader *reader, struct prefix prefix, const char *options,
                       GError **error)
{
    g_autoptr(GString) text = g_string_new(options);
    if (!join_lines(reader, prefix.text, text, error))
        return false;
    char **words;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(text->str, NULL, &words, &cause))
        return cause->code == G_SHELL_ERROR_EMPTY_STRING ||
               fail_usage(error, "a quotation mark is not closed, or no line follows a backslash");
    arena_keep(reader->submission->cli->arena, words, (GDestroyNotify)g_strfreev);
    reader->has_applied = true;
    struct submission *submission = reader->submission;
    const struct dialect *dialect =
        dialect_extends(submission->dialect, prefix.dialect) ? submission->dialect : prefix.dialect;
    cli_scoped(for_table, submission->cli);
    return directives_apply_words(submission, dialect_options(for_table, dialect, NULL, 0, NULL),
                                  OPTIONS_ANYWHERE, words, error);
}

/* With only those, the script would run on one processor, whatever it asks for. */
static bool check_is_not_lsfs(const struct directive_reader *reader, GError **error)
{
    return !reader->lsf_line || reader->has_applied ||
           fail_usage(
               error,
               "%s:%u: #BSUB directives are LSF's, which this version does not read, and the "
               "script has no others; write #PBS lines, or ignore them with -C ''",
               reader->label, reader->lsf_line);
}

/* The prefix that the writer of a misspelt directive most likely meant. */
static const char *expected_prefix(const struct directive_reader *reader)
{
    const struct prefix *prefix = reader->prefixes.items;
    const struct prefix *last = prefix + reader->prefixes.n_items - 1;
    while (prefix < last && prefix->dialect != reader->submission->dialect)
        prefix++;
    return prefix->text;
}

static bool read_comment(struct directive_reader *reader, const char *line, GError **error)
{
    struct submission *submission = reader->submission;
    const struct prefix *prefix = prefix_of(reader, line);
    if (!prefix && !reader->lsf_line && has_options(line, "#BSUB"))
        reader->lsf_line = reader->line_number;
    if (!prefix && !resembles_directive(line))
        return true;
    submission->place =
        arena_printf(submission->cli->arena, "%s:%u: ", reader->label, reader->line_number);
    if (!count_directive(reader, error))
        return false;
    if (prefix)
        return apply_line(reader, *prefix, after_prefix(line, prefix->text), error);
    cli_warn(submission->cli, "%s'%s' is read as a comment: a directive begins with %s and a blank",
             submission->place, line, expected_prefix(reader));
    return true;
}

static bool read_lines(struct directive_reader *reader, GError **error)
{
    g_assert(reader->prefixes.n_items > 0 && reader->prefixes.items);
    bool anywhere = reader->prefixes.items->dialect->directives_anywhere;
    bool is_past_header = false;
    while (*reader->prefixes.items->text && reader->rest) {
        /* Further down, an indented one is most likely part of a script that this one writes. */
        bool is_indented = *reader->rest == ' ' || *reader->rest == '\t';
        char *line = next_line(reader);
        bool is_directive = prefix_of(reader, line);
        is_past_header |= *line && *line != '#' && !is_directive;
        if (anywhere && is_indented && is_past_header)
            continue;
        if (anywhere && (is_directive ? !strchr(line, '-') : *line != '#'))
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

static bool read_whole(struct directive_reader *reader, GError **error)
{
    if (!read_lines(reader, error))
        return fail_within(error, "%s", reader->submission->place);
    reader->submission->place = "";
    return check_is_not_lsfs(reader, error);
}

bool directives_read_lines(struct submission *submission, const char *label, char *text,
                           GError **error)
{
    struct prefix prefix = {submission->dialect->prefix, submission->dialect};
    return read_whole(
        &(struct directive_reader){submission, label, only(submission->cli, prefix), text}, error);
}

bool directives_read_options(struct submission *submission, const char *label, GBytes *file,
                             GError **error)
{
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    undo_windows_saving(text);
    blank_no_break_spaces(text->str);
    const char *outer_place = submission->place;
    struct directive_reader reader = {submission, label, .rest = text->str};
    for (char *line; (line = next_line(&reader));) {
        if (!*line || *line == '#')
            continue;
        submission->place =
            arena_printf(submission->cli->arena, "%s:%u: ", label, reader.line_number);
        if (!count_directive(&reader, error) ||
            !apply_line(&reader, (struct prefix){"", submission->dialect}, line, error)) {
            g_prefix_error(error, "%s", submission->place);
            submission->place = outer_place;
            return false;
        }
    }
    submission->place = outer_place;
    return true;
}

bool directives_read(struct submission *submission, const char *label, GBytes *script,
                     GError **error)
{
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(script, NULL), g_bytes_get_size(script));
    undo_windows_saving(text);
    if (!check_first_line(label, text, error))
        return false;
    submission->submit.script = (ProtobufCBinaryData){
        text->len, arena_keep(submission->cli->arena, g_memdup2(text->str, text->len), g_free)};
    size_t blanks = strspn(text->str, " \t\n");
    if (blanks && g_str_has_prefix(text->str + blanks, "#!"))
        cli_warn(submission->cli,
                 "%s: #! is read as a comment, because blanks or an empty line come before it",
                 label);

    blank_no_break_spaces(text->str);
    struct directive_reader reader = {submission, label, .rest = text->str};
    if (!submission->dialect->read_directives) {
        reader.prefixes = choose_prefixes(submission, text->str);
        settle_dialect(&reader);
    }
    if (!dialect_begin(submission, error))
        return false;
    return submission->dialect->read_directives
               ? submission->dialect->read_directives(submission, label, text->str, error)
               : read_whole(&reader, error);
}
