#include "sched/config/submit_rule.h"

#include "proto/base/idioms.h"
#include "sched/config/values.h"

#define FIELD_LETTERS G_CSET_a_2_z G_CSET_A_2_Z "_"
#define OPERATOR_MARKS "!=<>"

enum {
    RULE_NAME_BYTES_MAX = 64,
    MESSAGE_BYTES_MAX = 1000,
    CONDITIONS_BYTES_MAX = 8192,
};

/* The reader of lines leaves a quotation mark in place only if it has no partner. */
static bool check_quotes(const char *text, GError **error)
{
    return !strchr("\"'", *text) ||
           fail(error, INVALID,
                "a quotation mark is not closed; # begins a comment even in quotes");
}

/* Conditions */

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Each of these steps `*text` past what it has read, and the blanks after that. */

static bool read_field(struct reading *reading, const char **text, struct submit_term *term,
                       GError **error)
{
    struct arena *arena = reading->config->arena;
    size_t length = strspn(*text, FIELD_LETTERS);
    term->field = arena_keep(arena, g_ascii_strdown(*text, (gssize)length), g_free);
    *text += length;
    if (**text == '[' && strchr(*text, ']')) {
        length = strcspn(*text, "]");
        term->gres = read_gres_name(arena, arena_substring(arena, *text + 1, length - 1), error);
        *text += length + 1;
        if (!term->gres)
            return false;
    }
    *text = skip_blanks(*text);
    return true;
}

/* 0 if there is none. */
static enum term_comparison read_operator(const char **text)
{
    static const struct choice operators[] = {{"= ==", COMPARES_EQUAL},
                                              {"!=", COMPARES_UNEQUAL},
                                              {"<", COMPARES_LESS},
                                              {"<=", COMPARES_LESS | COMPARES_EQUAL},
                                              {">", COMPARES_GREATER},
                                              {">=", COMPARES_GREATER | COMPARES_EQUAL},
                                              {0}};
    g_autofree char *marks = g_strndup(*text, strspn(*text, OPERATOR_MARKS));
    *text = skip_blanks(*text + strlen(marks));
    const struct choice *found = operators;
    while (found->names && !names_include(found->names, marks))
        found++;
    return found->value;
}

/* A list goes on after a comma, whatever blanks are around that. NULL if a value is missing. */
static char **read_values(struct reading *reading, const char **text)
{
    const char *start = *text;
    for (bool goes_on = true; goes_on;) {
        size_t length = strcspn(*text, " \t," OPERATOR_MARKS);
        const char *next = skip_blanks(*text + length);
        if (!length || (*next && strchr(OPERATOR_MARKS, *next)))
            return NULL;
        goes_on = *next == ',';
        *text = skip_blanks(next + goes_on);
    }
    g_autofree char *list = g_strndup(start, *text - start);
    return reading_split(reading, list, " \t,");
}

static bool read_condition(struct reading *reading, const char **text, struct submit_term *term,
                           GError **error)
{
    const char *start = *text;
    if (!read_field(reading, text, term, error))
        return false;
    if (g_str_equal(term->field, "or") || *start == '|')
        return fail(error, INVALID,
                    "all conditions must hold; for either, write two rules, or a list such as "
                    "class=gpu,test");
    term->comparison = read_operator(text);
    term->values = *term->field && term->comparison ? read_values(reading, text) : NULL;
    return term->values ||
           fail(error, INVALID,
                "'%s' is not conditions with blanks between, such as gpus>0 class!=gpu,test "
                "account=NONE",
                start);
}

static const char *skip_and(const char *text)
{
    g_autofree char *word = g_strndup(text, strcspn(text, " \t"));
    return names_include("AND &&", word) ? skip_blanks(text + strlen(word)) : text;
}

static bool add_term(struct reading *reading, struct submit_terms *terms, struct submit_term term,
                     GError **error)
{
    if (terms->n_items == SUBMIT_TERMS_MAX)
        return fail(error, INVALID, "past the limit of %d in one rule", SUBMIT_TERMS_MAX);
    struct submit_term *kept = arena_array(reading->config->arena, struct submit_term, 1);
    *kept = term;
    kept->line = reading->setting.line;
    arena_append(reading->config->arena, terms, items, kept);
    return true;
}

static bool parse_conditions(struct reading *reading, const char *text, GError **error)
{
    struct submit_rule *rule = reading->field;
    if (!check_quotes(text, error))
        return false;
    if (strlen(text) > CONDITIONS_BYTES_MAX)
        return fail(error, INVALID, "past the limit of %d bytes", CONDITIONS_BYTES_MAX);
    if (rule->has_conditions)
        remark_on(reading, SUSPECT,
                  "this IF replaces the rule's earlier one; put all conditions in one, and give "
                  "each rule a name of its own");
    rule->has_conditions = true;
    rule->conditions = (struct submit_terms){0};
    if (names_include("ALL", text))
        return true;
    const char *rest = skip_blanks(text);
    do {
        struct submit_term term = {0};
        if (!read_condition(reading, &rest, &term, error) ||
            !add_term(reading, &rule->conditions, term, error))
            return false;
    } while (*(rest = skip_and(rest)));
    return true;
}

/* Actions */

static bool parse_message(struct reading *reading, const char *text, GError **error)
{
    if (strlen(text) > MESSAGE_BYTES_MAX)
        return fail(error, INVALID, "past the limit of %d bytes", MESSAGE_BYTES_MAX);
    *(const char **)reading->field = text;
    return check_quotes(text, error);
}

/* The attribute's own name has the field. */
static bool parse_default(struct reading *reading, const char *text, GError **error)
{
    struct arena *arena = reading->config->arena;
    struct submit_terms *defaults = reading->field;
    reading->setting.attribute = reading->setting.typed;
    const char *field = strchr(reading->setting.typed, '.') + 1;
    struct submit_term term = {arena_keep(arena, g_ascii_strdown(field, -1), g_free),
                               .values = arena_array(arena, char *, 2)};
    term.values[0] = (char *)text;
    size_t kept = 0;
    for (size_t i = 0; i < defaults->n_items; i++)
        if (!g_str_equal(defaults->items[i]->field, term.field))
            defaults->items[kept++] = defaults->items[i];
    defaults->n_items = kept;
    return check_quotes(text, error) && add_term(reading, defaults, term, error);
}

/* A condition that went missing would have the rule refuse more than was meant. */
static bool parse_stray(struct reading *reading, const char *text, GError **error)
{
    return fail(
        error, INVALID,
        "a rule has only IF, REFUSE, WARN and DEFAULT.FIELD; put quotes around a value with "
        "blanks, as in IF=\"gpus>0 class=batch\"");
}

static const struct value_type conditions_type = {"conditions", parse_conditions};
static const struct value_type message_type = {"text", parse_message};
static const struct value_type default_type = {"value", parse_default};
static const struct value_type stray_type = {NULL, parse_stray, .may_be_empty = true};

#define AT(field) offsetof(struct submit_rule, field)

const struct parameter submit_rule_attributes[] = {
    {"IF", &conditions_type, 0, NULL,
     "What a job must [match](../admin/submission.md#conditions), or `ALL`.",
     .needs_format_2 = true},
    {"REFUSE", &message_type, AT(refusal), NULL, "The job is refused with these words."},
    {"WARN", &message_type, AT(warning), NULL, "It is accepted with this warning."},
    {"DEFAULT.*", &default_type, AT(defaults), NULL,
     "It gets this value, as in `DEFAULT.CLASS=gpu`, if it has given none."},
    IGNORED("COMMENT", "it has no bearing on scheduling"),
    {"*", &stray_type, .doc = "it is an error, so that no condition is lost"},
    {0}};

/* Rules */

struct submit_rule *submit_rule_open(struct config *config, const char *name,
                                     Waka__ConfigLine *line, GError **error)
{
    for (unsigned i = 0; i < config->submit_rules->len; i++)
        if (!g_ascii_strcasecmp(((struct submit_rule *)config->submit_rules->pdata[i])->name, name))
            return config->submit_rules->pdata[i];
    size_t length = strspn(name, FIELD_LETTERS G_CSET_DIGITS "-.");
    if (name[length] || length > RULE_NAME_BYTES_MAX)
        return fail_null(error, INVALID, "a rule's name is up to %d letters, digits, _, - and .",
                         RULE_NAME_BYTES_MAX);
    if (config->submit_rules->len == SUBMIT_RULES_MAX)
        return fail_null(error, INVALID, "past the limit of %d submit rules", SUBMIT_RULES_MAX);
    struct submit_rule *rule = arena_array(config->arena, struct submit_rule, 1);
    *rule = (struct submit_rule){name, line};
    g_ptr_array_add(config->submit_rules, rule);
    return rule;
}

static const char *fault_of(const struct submit_rule *rule)
{
    bool accepts = rule->warning || rule->defaults.n_items;
    if (!rule->has_conditions)
        return "has no IF; for every job, write IF=ALL";
    if (!rule->refusal && !accepts)
        return "does nothing: it needs REFUSE, WARN or a DEFAULT.FIELD";
    return rule->refusal && accepts ? "refuses jobs, so it can have no WARN and no default" : NULL;
}

void submit_rules_finish(struct config *config)
{
    for (unsigned i = 0; i < config->submit_rules->len; i++) {
        struct submit_rule *rule = config->submit_rules->pdata[i];
        const char *fault = fault_of(rule);
        if (fault && rule->line->verdict != VERDICT(ERROR))
            remark(config, rule->line, REMARK_ERROR, "rule %s %s", rule->name, fault);
    }
}
