/* Sorting the words of a command line into options and operands, by a table of options. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/cli/cli.h"
#include "sched/text/suggest.h"

struct argument_parser {
    struct arena *arena;
    const struct option_spec *tables[2];
    char *const *next_word;
    struct arguments *arguments;
    unsigned syntax;
};

static bool has_key(const struct option_spec *spec, const char *key)
{
    return (spec->letter == *key && !key[1]) || g_strcmp0(spec->name, key) == 0;
}

static const char *dashes_of(const struct option_spec *spec)
{
    return spec->flags & OPTION_ONE_DASH ? "-" : "--";
}

const char *option_label(struct arena *arena, const struct option_spec *spec)
{
    return spec->letter ? arena_printf(arena, "-%c", spec->letter)
                        : arena_printf(arena, "%s%s", dashes_of(spec), spec->name);
}

const char *option_form(struct arena *arena, const struct option_spec *spec)
{
    const char *form = option_label(arena, spec);
    if (spec->letter && spec->name)
        form = arena_printf(arena, "%s, %s%s", form, dashes_of(spec), spec->name);
    if (spec->flags & OPTION_VALUE_ATTACHED)
        return arena_printf(arena, "%s[%s%s]", form, spec->name ? "=" : "", spec->value);
    return spec->value ? arena_printf(arena, "%s %s", form, spec->value) : form;
}

bool option_apply_verdict(struct cli *cli, const char *place, const struct option_spec *spec,
                          const char *label, GError **error)
{
    if (spec->harmless_because)
        cli_warn(cli, "%s%s has no effect: %s", place, label, spec->harmless_because);
    return !spec->lacking || fail_unsupported(error, label, spec->lacking);
}

static const struct option_spec *find_letter(const struct argument_parser *parser, char letter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parser->tables); i++)
        for_each_option (spec, parser->tables[i])
            if (spec->letter == letter)
                return spec;
    return NULL;
}

static const struct option_spec *find_name(const struct argument_parser *parser, const char *dashes,
                                           const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parser->tables); i++)
        for_each_option (spec, parser->tables[i])
            if (g_strcmp0(spec->name, name) == 0 && g_str_equal(dashes_of(spec), dashes))
                return spec;
    return NULL;
}

static bool fail_unknown(const struct argument_parser *parser, const char *typed, GError **error)
{
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parser->tables); i++) {
        for_each_option (spec, parser->tables[i]) {
            if (spec->name && spec->help)
                suggestion_offer(&suggestion, spec->name);
            if (spec->help)
                g_string_append_printf(known, " %s", option_label(parser->arena, spec));
        }
    }
    if (suggestion.nearest)
        return fail_usage(error, "unknown option %s; did you mean %s%s?", typed,
                          find_name(parser, "--", suggestion.nearest) ? "--" : "-",
                          suggestion.nearest);
    if (parser->syntax & OPTIONS_BY_PREFIX)
        return fail_usage(error, "unknown option %s; --help lists the options", typed);
    return fail_usage(error, "unknown option %s; the options are%s", typed, known->str);
}

/* A form such as `[env|set] HOW` says that the first is one of those words, or is left out. */
static bool is_first_of_two(const struct option_spec *spec, const char *value)
{
    g_auto(GStrv) words = g_strsplit_set(spec->value, "[|]", -1);
    return *spec->value != '[' || g_strv_contains((const char *const *)words, value);
}

/* `attached` is a value that came in the option's own word, or NULL. */
static bool take_option(struct argument_parser *parser, const struct option_spec *spec,
                        const char *typed, const char *attached, GError **error)
{
    if (!spec)
        return fail_unknown(parser, typed, error);
    if (!spec->value && attached)
        return fail_usage(error, "%s takes no value", typed);
    if (spec->flags & OPTION_VALUE_OPTIONAL && (!*parser->next_word || **parser->next_word == '-'))
        attached = attached ?: "";
    if (spec->flags & OPTION_VALUE_ATTACHED)
        attached = attached ?: "";
    if (spec->value && !attached && !*parser->next_word)
        return fail_usage(error, "%s needs a value: %s %s", typed, typed, spec->value);

    struct given_option given = {spec, !spec->value ? "" : attached ?: *parser->next_word++};
    if (spec->value && spec->flags & OPTION_TWO_VALUES && is_first_of_two(spec, given.value)) {
        if (!*parser->next_word)
            return fail_usage(error, "%s needs two values: %s %s", typed, typed, spec->value);
        given.value = arena_printf(parser->arena, "%s %s", given.value, *parser->next_word++);
    }
    arena_append(parser->arena, parser->arguments, options, given);
    return true;
}

/* Leaves `*found` NULL if no name begins so. */
static bool find_by_prefix(const struct argument_parser *parser, const char *prefix,
                           const struct option_spec **found, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parser->tables); i++) {
        for_each_option (spec, parser->tables[i]) {
            if (!spec->name || !g_str_has_prefix(spec->name, prefix))
                continue;
            if (*found &&
                !g_str_equal((*found)->same_as ?: (*found)->name, spec->same_as ?: spec->name))
                return fail_usage(error, "option --%s is ambiguous: it could be --%s or --%s",
                                  prefix, (*found)->name, spec->name);
            *found = *found ?: spec;
        }
    }
    return true;
}

static bool take_name(struct argument_parser *parser, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const struct option_spec *spec = find_name(parser, "--", typed + 2);
    if (!spec && parser->syntax & OPTIONS_BY_PREFIX &&
        !find_by_prefix(parser, typed + 2, &spec, error))
        return false;
    return take_option(parser, spec, typed, equals ? equals + 1 : NULL, error);
}

static bool has_one_dash_words(const struct option_spec *table)
{
    for_each_option (spec, table)
        if (spec->flags & OPTION_ONE_DASH && spec->help)
            return true;
    return false;
}

/* Where there are one-dash words, only a job's option may have its value attached, as in
 * `-lh_rt=60`; and not if it could be such a word mistyped, as `-verfy` could. */
static bool has_attached_value(const struct argument_parser *parser, const char *letters)
{
    struct suggestion suggestion = {.typed = letters};
    for_each_option (spec, parser->tables[0]) {
        if (!(spec->flags & OPTION_ONE_DASH) || *spec->name != *letters)
            continue;
        if (g_str_has_prefix(letters, spec->name))
            return false;
        suggestion_offer(&suggestion, spec->name);
    }
    const struct option_spec *spec = find_letter(parser, *letters);
    return spec && spec->value && (spec->read || spec->field) && !suggestion.nearest;
}

/* As letters, `-check` would be `-c heck`. */
static bool take_letters(struct argument_parser *parser, const char *word, GError **error)
{
    const struct option_spec *whole = find_name(parser, "-", word + 1);
    if (whole)
        return take_option(parser, whole, word, NULL, error);
    g_autofree char *name = g_strndup(word + 1, strcspn(word + 1, "="));
    if (!(parser->syntax & OPTIONS_BY_PREFIX) && find_name(parser, "--", name))
        return fail_usage(error, "unknown option -%s; did you mean --%s?", name, name);
    if (word[2] && has_one_dash_words(parser->tables[0]) && !has_attached_value(parser, word + 1))
        return fail_unknown(parser, word, error);
    if (g_ascii_isdigit(word[1]) && !find_letter(parser, word[1]))
        return fail_usage(error, "unknown option %s; no operand is a negative number", word);
    for (const char *letter = word + 1; *letter; letter++) {
        const char typed[] = {'-', *letter, '\0'};
        const struct option_spec *spec = find_letter(parser, *letter);
        if (spec && spec->value)
            return take_option(parser, spec, typed, letter[1] ? letter + 1 : NULL, error);
        if (!take_option(parser, spec, typed, NULL, error))
            return false;
    }
    return true;
}

bool arguments_parse(struct arena *arena, const struct option_spec *specs,
                     const struct option_spec *common, char *const *words, unsigned syntax,
                     struct arguments *arguments, GError **error)
{
    struct argument_parser parser = {arena, {specs, common}, words, arguments, syntax};
    size_t count = g_strv_length((char **)words);
    *arguments = (struct arguments){.operands = arena_array(parser.arena, const char *, count + 1),
                                    .words = parser.next_word};
    while (*parser.next_word) {
        const char *word = *parser.next_word++;
        if (arguments->options_were_ended || (syntax & OPTIONS_FIRST && arguments->n_operands) ||
            word[0] != '-' || !word[1])
            arguments->operands[arguments->n_operands++] = word;
        else if (g_str_equal(word, "--"))
            arguments->options_were_ended = true;
        else if (!(word[1] == '-' ? take_name : take_letters)(&parser, word, error))
            return false;
    }
    return true;
}

const char *option_value(const struct arguments *arguments, const char *key)
{
    for (size_t i = arguments->n_options; i-- > 0;)
        if (has_key(arguments->options[i].spec, key))
            return arguments->options[i].value;
    return NULL;
}

bool option_given(const struct arguments *arguments, const char *key)
{
    return option_value(arguments, key) != NULL;
}

bool option_number(const struct arguments *arguments, const char *key, guint64 min, guint64 max,
                   guint64 *number, GError **error)
{
    const char *text = option_value(arguments, key);
    if (!text || g_ascii_string_to_unsigned(text, 10, min, max, number, NULL))
        return true;
    return fail_usage(error, "%s%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                      key[1] ? "--" : "-", key, min, max, text);
}

bool as_usage_error(GError **error)
{
    if (error && *error) {
        (*error)->domain = G_OPTION_ERROR;
        (*error)->code = G_OPTION_ERROR_FAILED;
    }
    return false;
}
