#include "sched/resource/features.h"

#include "proto/error.h"

enum {
    NESTING_MAX = 16
};

struct evaluation {
    const char *at;
    char *const *features;
    size_t count;
    bool is_malformed;
};

static bool read_expression(struct evaluation *evaluation, unsigned depth);

static bool skip(struct evaluation *evaluation, char wanted)
{
    bool is_there = *evaluation->at == wanted;
    evaluation->at += is_there;
    return is_there;
}

static bool read_operand(struct evaluation *evaluation, unsigned depth)
{
    if (depth < NESTING_MAX && skip(evaluation, '(')) {
        bool value = read_expression(evaluation, depth + 1);
        evaluation->is_malformed |= !skip(evaluation, ')');
        return value;
    }
    const char *name = evaluation->at;
    size_t length = strcspn(name, FEATURE_OPERATORS " ");
    evaluation->at += length;
    evaluation->is_malformed |= length == 0;
    for (size_t i = 0; i < evaluation->count; i++)
        if (strncmp(evaluation->features[i], name, length) == 0 && !evaluation->features[i][length])
            return true;
    return false;
}

static bool read_expression(struct evaluation *evaluation, unsigned depth)
{
    for (bool value = read_operand(evaluation, depth);;) {
        if (skip(evaluation, '&'))
            value &= read_operand(evaluation, depth);
        else if (skip(evaluation, '|'))
            value |= read_operand(evaluation, depth);
        else
            return value;
    }
}

static bool read_whole(struct evaluation *evaluation)
{
    bool is_choice = !strpbrk(evaluation->at, "&()") && skip(evaluation, '[');
    bool value = read_expression(evaluation, 0);
    evaluation->is_malformed |= (is_choice && !skip(evaluation, ']')) || *evaluation->at;
    return value && !evaluation->is_malformed;
}

char **features_split_list(const char *text)
{
    bool is_list =
        strchr(text, '&') && g_regex_match_simple("^(\\[[^][&()]*\\]|[^][|()])*$", text, 0, 0);
    return is_list ? g_strsplit(text, "&", -1) : g_strdupv((char *[]){(char *)text, NULL});
}

static bool is_well_formed(const char *text)
{
    struct evaluation evaluation = {text};
    read_whole(&evaluation);
    return !evaluation.is_malformed;
}

bool features_check_expression(const char *text, GError **error)
{
    g_auto(GStrv) parts = features_split_list(text);
    char **part = parts;
    while (*part && is_well_formed(*part))
        part++;
    return !*part ||
           fail(error, INVALID,
                "'%s' is not an expression of features, such as (intel&ib)|amd or ib&[intel|amd]",
                text);
}

bool features_satisfy(char *const *features, size_t count, const char *text)
{
    if (features_have(features, count, text))
        return true;
    struct evaluation evaluation = {text, features, count};
    return feature_is_expression(text) && read_whole(&evaluation);
}

char **features_named_in(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, FEATURE_OPERATORS, -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **word = words; *word; word++)
        if (**word)
            g_strv_builder_add(names, *word);
    return g_strv_builder_end(names);
}
