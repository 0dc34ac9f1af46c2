#include <inttypes.h>
#include <string.h>

#include "cmd/lib/cli/cli.h"
#include "sched/text/suggest.h"

struct parser {
    struct arena *arena;
    const struct option_spec *tables[2];
    char *const *next_word;
    struct arguments *arguments;
};

static bool ends_table(const struct option_spec *spec)
{
    return !spec || (!spec->letter && !spec->name);
}

static bool has_key(const struct option_spec *spec, const char *key)
{
    return strlen(key) == 1 ? spec->letter == *key : g_strcmp0(spec->name, key) == 0;
}

static const struct option_spec *find_in(const struct option_spec *specs, const char *key)
{
    for (; !ends_table(specs); specs++)
        if (has_key(specs, key))
            return specs;
    return NULL;
}

static const struct option_spec *find_spec(const struct parser *parser, const char *key)
{
    return find_in(parser->tables[0], key) ?: find_in(parser->tables[1], key);
}

static bool fail_unknown(const struct parser *parser, const char *typed, GError **error)
{
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parser->tables); i++) {
        for (const struct option_spec *spec = parser->tables[i]; !ends_table(spec); spec++) {
            if (spec->name)
                suggestion_offer(&suggestion, spec->name);
            if (spec->help && spec->letter)
                g_string_append_printf(known, " -%c", spec->letter);
            else if (spec->help)
                g_string_append_printf(known, " --%s", spec->name);
        }
    }
    if (suggestion.nearest)
        return fail_usage(error, "unknown option %s; did you mean --%s?", typed,
                          suggestion.nearest);
    return fail_usage(error, "unknown option %s; the options are%s", typed, known->str);
}

/* `attached` is a value that came in the option's own word, or NULL. */
static bool take_option(struct parser *parser, const struct option_spec *spec, const char *typed,
                        const char *attached, GError **error)
{
    if (!spec)
        return fail_unknown(parser, typed, error);
    if (!spec->value && attached)
        return fail_usage(error, "%s takes no value", typed);
    if (spec->value && !attached && !*parser->next_word)
        return fail_usage(error, "%s needs a value: %s %s", typed, typed, spec->value);

    struct given_option given = {spec, !spec->value ? "" : attached ?: *parser->next_word++};
    arena_append(parser->arena, parser->arguments, options, given);
    return true;
}

static bool take_name(struct parser *parser, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const struct option_spec *spec = strlen(typed) > 3 ? find_spec(parser, typed + 2) : NULL;
    return take_option(parser, spec, typed, equals ? equals + 1 : NULL, error);
}

/* As letters, `-check` would be `-c heck`. */
static bool take_letters(struct parser *parser, const char *word, GError **error)
{
    g_autofree char *name = g_strndup(word + 1, strcspn(word + 1, "="));
    if (strlen(name) > 1 && find_spec(parser, name))
        return fail_usage(error, "unknown option -%s; did you mean --%s?", name, name);
    for (const char *letter = word + 1; *letter; letter++) {
        const char typed[] = {'-', *letter, '\0'};
        const struct option_spec *spec = find_spec(parser, typed + 1);
        if (spec && spec->value)
            return take_option(parser, spec, typed, letter[1] ? letter + 1 : NULL, error);
        if (!take_option(parser, spec, typed, NULL, error))
            return false;
    }
    return true;
}

static bool parse(struct parser parser, bool operand_ends_options, GError **error)
{
    struct arguments *arguments = parser.arguments;
    size_t count = g_strv_length((char **)parser.next_word);
    *arguments = (struct arguments){.operands = arena_array(parser.arena, const char *, count + 1)};
    while (*parser.next_word) {
        const char *word = *parser.next_word++;
        if (arguments->options_were_ended || (operand_ends_options && arguments->n_operands) ||
            word[0] != '-' || !word[1])
            arguments->operands[arguments->n_operands++] = word;
        else if (g_str_equal(word, "--"))
            arguments->options_were_ended = true;
        else if (!(word[1] == '-' ? take_name : take_letters)(&parser, word, error))
            return false;
    }
    return true;
}

bool arguments_parse(struct arena *arena, const struct option_spec *specs,
                     const struct option_spec *common, char *const *words,
                     struct arguments *arguments, GError **error)
{
    return parse((struct parser){arena, {specs, common}, words, arguments}, false, error);
}

bool arguments_parse_leading(struct arena *arena, const struct option_spec *specs,
                             const struct option_spec *common, char *const *words,
                             struct arguments *arguments, GError **error)
{
    return parse((struct parser){arena, {specs, common}, words, arguments}, true, error);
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
