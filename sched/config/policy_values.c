/* Parsers for the types of value that only limits, fairshare and nodes have. */
#include <math.h>

#include "proto/base/idioms.h"
#include "sched/config/values.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

#define LIMIT_MAX INT64_C(1000000000000000)
#define GRES_KINDS_MAX 1024
#define GRES_WEIGHTS_MAX 64

/* Limits */

static bool read_bound(struct reading *reading, const char *text, int64_t *bound, GError **error)
{
    switch ((enum limit_unit)reading->parameter->variant) {
    case LIMIT_TOTAL_DURATION:
        if (strchr(text, ':'))
            remark_on(reading, MAUI, "%s is a duration, but Maui read its first number as seconds",
                      reading_name(reading));
        return duration_parse(text, bound, error);
    case LIMIT_DURATION:
        return read_duration(reading, text, bound, error);
    case LIMIT_SIZE:
        return size_parse(text, BARE_MEGABYTES, (uint64_t *)bound, error);
    default:
        if (!g_ascii_string_to_signed(text, 10, 0, LIMIT_MAX, bound, NULL))
            return fail(error, INVALID, "'%s' is not a limit: write a whole number, or SOFT,HARD",
                        text);
        return true;
    }
}

static bool read_bounds(struct reading *reading, const char *text, struct limit *limit,
                        GError **error)
{
    const char *comma = strchr(text, ',');
    g_autofree char *soft = g_strndup(text, strcspn(text, ","));
    if (!read_bound(reading, soft, &limit->soft, error) ||
        !read_bound(reading, comma ? comma + 1 : soft, &limit->hard, error))
        return false;
    limit->set = limit->soft || limit->hard || reading->parameter->variant == LIMIT_COUNT_FROM_ZERO;
    if (!limit->hard && (limit->soft || !limit->set))
        remark_on_zero(reading);
    if (limit->soft && !limit->hard)
        limit->hard = LIMIT_MAX;
    if (!limit->soft)
        limit->soft = limit->hard;
    if (limit->soft > limit->hard)
        return fail(error, INVALID, "in '%s' the soft limit is above the hard one", text);
    return true;
}

static const char *origin_of(struct reading *reading)
{
    const struct setting *setting = &reading->setting;
    if (!*setting->index)
        return line_place(reading->config, setting->line);
    return arena_printf(reading->config->arena, "%s[%s] at %s:%u", setting->key, setting->index,
                        setting->line->file, setting->line->number);
}

static bool parse_limit(struct reading *reading, const char *text, GError **error)
{
    struct limit *field = reading->field;
    struct limit limit = {.name = reading_name(reading), .origin = origin_of(reading)};
    if (names_include(NO_LIMIT, text)) {
        *field = limit;
        return true;
    }
    if (!read_bounds(reading, text, &limit, error))
        return false;
    if (reading->parameter->variant == LIMIT_SOFT_COUNT && limit.set) {
        limit.hard = field->set ? MAX(field->hard, limit.soft) : LIMIT_MAX;
        limit.name++; /* SMAXJOB is the soft half of MAXJOB. */
    }
    *field = !limit.set && reading->inherited ? *(const struct limit *)reading->inherited : limit;
    return true;
}

/* Other credentials may share the limits that the field points to, so it gets a copy. */
static bool parse_measured_limit(struct reading *reading, const char *text, GError **error)
{
    const struct limit **field = reading->field, *const *inherited = reading->inherited;
    struct limit *limits = arena_array(reading->config->arena, struct limit, MEASURES);
    *field = memcpy(limits, *field, MEASURES * sizeof *limits);
    struct reading inner = *reading;
    inner.field = &limits[reading->parameter->measure];
    inner.inherited = inherited ? &(*inherited)[reading->parameter->measure] : NULL;
    return parse_limit(&inner, text, error);
}

/* The attribute's own brackets say whom it binds. */
static bool parse_member_limit(struct reading *reading, const char *text, GError **error)
{
    struct arena *arena = reading->config->arena;
    const char *whom = reading->setting.brackets;
    const char *colon = strchr(whom, ':');
    const struct member_limit **latest = reading->field;
    struct member_limit *member = arena_array(arena, struct member_limit, 1);
    member->kind = g_ascii_toupper(whom[1]) == 'U' ? CREDENTIAL_USER : CREDENTIAL_GROUP;
    member->earlier = *latest;
    if (colon && (!g_str_has_suffix(colon, "]") || strcspn(colon + 1, ",:]") + 2 != strlen(colon) ||
                  strlen(colon) == 2))
        return fail(error, INVALID, "'%s' is not [USER:name] or [GROUP:name]", whom);
    if (colon) {
        member->name = arena_printf(arena, "%.*s", (int)strlen(colon) - 2, colon + 1);
        reading->setting.attribute =
            arena_printf(arena, "%.*s[%s:%s]", (int)strcspn(reading->setting.attribute, "["),
                         reading->setting.attribute,
                         member->kind == CREDENTIAL_USER ? "USER" : "GROUP", member->name);
    }
    if (!g_str_equal(reading->setting.key, "ACCOUNTCFG"))
        remark_on(reading, MAUI, "%s is enforced here, as Maui's guide says; Maui itself did not",
                  reading_name(reading));
    struct reading inner = *reading;
    inner.field = &member->limit;
    inner.inherited = NULL;
    *latest = member;
    return parse_limit(&inner, text, error);
}

/* Sizes of jobs */

static bool parse_default_memory(struct reading *reading, const char *text, GError **error)
{
    struct default_memory *memory = reading->field;
    memory->is_per_proc = reading->parameter->variant;
    const char *other = memory->is_per_proc ? "DEFAULT.MEM" : "DEFAULT.PMEM";
    if (record_find(reading->config, reading->setting.key, reading->setting.index, other))
        remark_on(reading, WARNING, "%s takes the place of this class's %s", reading_name(reading),
                  other);
    return size_parse(names_include("NONE", text) ? "0" : text, BARE_MEGABYTES,
                      (uint64_t *)&memory->size_mb, error);
}

/* Priority */

const char *read_gres_name(struct arena *arena, const char *text, GError **error)
{
    char *name = arena_keep(arena, g_strstrip(g_ascii_strdown(text, -1)), g_free);
    const Waka__Gres *gres = gres_parse(arena, arena_printf(arena, "%s:1", name), NULL);
    if (gres && g_str_equal(gres->name, name) && !strpbrk(name, " ,[]%@"))
        return name;
    return fail_null(error, INVALID,
                     "it needs one resource in brackets, such as [matlab] or [gpus:h100]");
}

static bool parse_gres_weight(struct reading *reading, const char *text, GError **error)
{
    struct priority_settings *priority = reading->field;
    struct gres_weights *weights = &priority->gres_weights;
    struct gres_rate *weight = arena_array(reading->config->arena, struct gres_rate, 1);
    weight->name = read_gres_name(reading->config->arena, reading->setting.index, error);
    if (!weight->name ||
        !read_integer(text, reading->parameter->min, reading->parameter->max, &weight->rate, error))
        return false;
    reading->setting.index = weight->name;
    priority->factors[FACTOR_GRES].weight = 1;
    for (size_t i = 0; i < weights->n_items; i++) {
        if (g_str_equal(weights->items[i]->name, weight->name)) {
            weights->items[i] = weight;
            return true;
        }
    }
    if (weights->n_items == GRES_WEIGHTS_MAX)
        return fail(error, INVALID, "past the limit of %d resources", GRES_WEIGHTS_MAX);
    arena_append(reading->config->arena, weights, items, weight);
    return true;
}

/* Access */

static bool parse_access_list(struct reading *reading, const char *text, GError **error)
{
    struct access_list *list = reading->field;
    list->mode = strchr(text, '^')   ? ACCESS_REPLACES
                 : strchr(text, '&') ? ACCESS_INTERSECTS
                                     : ACCESS_ADDS;
    g_autofree char *names = g_strdelimit(g_strdup(text), "&^", ',');
    struct reading inner = *reading;
    inner.field = &list->names;
    return names_type.parse(&inner, names, error);
}

/* Fairshare */

static bool parse_target(struct reading *reading, const char *text, GError **error)
{
    static const char marks[] = "+-^%";
    size_t length = strlen(text);
    const char *mark = strchr(marks, text[length - 1]);
    g_autofree char *number = g_strndup(text, length - (mark != NULL));
    struct fairshare_target target = {mark ? TARGET_FLOOR + (mark - marks) : TARGET_PLAIN};
    if (!read_real(number, &target.value, NULL))
        return fail(error, INVALID, "'%s' is not a target such as 25, 25+, 25-, 25^ or 25%%", text);
    if (target.value > 100 && target.kind != TARGET_CAP_ABSOLUTE)
        remark_on(reading, WARNING, "FSTARGET is a percentage, so %s can never be reached", text);
    if (target.value == 0 && target.kind >= TARGET_CAP_ABSOLUTE)
        remark_on(reading, ZERO, "FSTARGET=%s means no cap at all, and blocks no job", text);
    if (target.value == 0)
        target.kind = TARGET_NONE;
    *(struct fairshare_target *)reading->field = target;
    return true;
}

static bool parse_fairshare_policy(struct reading *reading, const char *text, GError **error)
{
    struct fairshare_settings *fairshare = reading->field;
    fairshare->relative = g_str_has_suffix(text, "%");
    g_autofree char *name = g_strndup(text, strlen(text) - fairshare->relative);
    const struct choice *choice = read_choice(reading, name, error);
    if (choice)
        fairshare->policy = choice->value;
    if (fairshare->relative)
        reading->setting.value = text;
    return choice != NULL;
}

/* The pass */

static bool parse_server_mode(struct reading *reading, const char *text, GError **error)
{
    const struct choice *choice = read_choice(reading, text, error);
    if (choice && choice->value)
        remark_on(reading, WARNING, "in mode %s no job is started", text);
    if (choice)
        *(bool *)reading->field = choice->value;
    return choice != NULL;
}

static bool parse_threshold(struct reading *reading, const char *text, GError **error)
{
    if (!strchr(text, ':'))
        return read_real(text, reading->field, error);
    int64_t duration_s;
    if (!read_duration(reading, text, &duration_s, error))
        return false;
    *(double *)reading->field = (double)duration_s;
    return true;
}

/* Nodes */

static bool add_gres(struct reading *reading, const char *text, struct gres_list *list,
                     GError **error)
{
    Waka__Gres *gres = gres_parse(reading->config->arena, text, error);
    if (!gres)
        return false;
    if (gres_has_type(gres->name) && g_str_equal(reading->setting.index, GLOBAL_NODE))
        return fail(error, INVALID, "'%s' is not NAME:COUNT; cluster-wide tokens have no types",
                    text);
    /* Or a mistyped count would be taken for a type. */
    if (gres_has_type(gres->name) && strlen(gres->name) == strlen(text))
        return fail(error, INVALID, "'%s' is not NAME:COUNT or NAME:TYPE:COUNT", text);
    if (list->n_items == GRES_KINDS_MAX)
        return fail(error, INVALID, "past the limit of %d resources", GRES_KINDS_MAX);
    reading->config->has_gres_types |= gres_has_type(gres->name);
    arena_append(reading->config->arena, list, items, gres);
    return true;
}

/* Sites declare each licence on a line of its own, so only a name that is given again is replaced.
 * But a node's own types replace those of [DEFAULT]. */
static bool is_replaced(const struct reading *reading, const Waka__Gres *gres,
                        struct gres_list given)
{
    const struct gres_list *inherited = reading->inherited;
    if (inherited && gres_find(inherited->items, inherited->n_items, gres->name) == gres)
        return gres_lists_base(given.items, given.n_items, gres->name);
    return gres_find_overlap(given.items, given.n_items, gres->name) != NULL;
}

static bool parse_gres(struct reading *reading, const char *text, GError **error)
{
    struct gres_list *field = reading->field, given = {0}, merged = {0};
    for (char **entry = reading_split(reading, text, ", "); *entry; entry++)
        if (!add_gres(reading, *entry, &given, error))
            return false;
    if (!gres_check_distinct(given.items, given.n_items, error))
        return false;
    for (size_t i = 0; i < field->n_items; i++)
        if (!is_replaced(reading, field->items[i], given))
            arena_append(reading->config->arena, &merged, items, field->items[i]);
    for (size_t i = 0; i < given.n_items; i++)
        arena_append(reading->config->arena, &merged, items, given.items[i]);
    if (merged.n_items > GRES_KINDS_MAX)
        return fail(error, INVALID, "past the limit of %d resources", GRES_KINDS_MAX);
    *field = merged;
    return true;
}

/* One product of numbers and at most one variable. False if it is not one. */
static bool add_term(struct reading *reading, const char *term, double weight,
                     struct node_formula *formula)
{
    g_auto(GStrv) factors = g_strsplit(term, "*", -1);
    const char *variable = NULL;
    for (char **factor = factors; *factor; factor++) {
        double number;
        if (g_ascii_isalpha(*g_strstrip(*factor)) && !variable && !strchr(*factor, ' '))
            variable = *factor;
        else if (read_real(*factor, &number, NULL))
            weight *= number;
        else
            return false;
    }
    /* The choices are one above the terms, so that 0 is left for a variable with no effect. */
    unsigned choice = variable ? read_flag(reading, variable) : 0;
    if (choice)
        formula->weights[choice - 1] += weight;
    return *factors && fabs(weight) <= INT32_MAX;
}

static bool parse_formula(struct reading *reading, const char *text, GError **error)
{
    struct node_formula formula = {.set = true};
    for (const char *rest = text; *rest;) {
        double sign = 1;
        for (; *rest && strchr("+- ", *rest); rest++)
            sign = *rest == '-' ? -sign : sign;
        g_autofree char *term = g_strndup(rest, strcspn(rest, "+-"));
        if (!add_term(reading, term, sign, &formula))
            return fail(error, INVALID, "'%s' is not a sum such as '2*APROCS - JOBCOUNT'", text);
        rest += strlen(term);
    }
    *(struct node_formula *)reading->field = formula;
    return true;
}

const struct value_type limit_type = {"limit", parse_limit};
const struct value_type measured_limit_type = {"limit", parse_measured_limit};
const struct value_type member_limit_type = {"limit", parse_member_limit};
const struct value_type default_memory_type = {"size", parse_default_memory};
const struct value_type gres_weight_type = {"integer", parse_gres_weight, .has_index = true};
const struct value_type access_list_type = {"access list", parse_access_list, .may_be_empty = true};
const struct value_type target_type = {"target", parse_target};
const struct value_type fairshare_policy_type = {"", parse_fairshare_policy};
const struct value_type server_mode_type = {"", parse_server_mode};
const struct value_type threshold_type = {"number or duration", parse_threshold};
const struct value_type gres_type = {"`NAME[:TYPE]:COUNT,...`", parse_gres, .accumulates = true};
const struct value_type formula_type = {"weighted sum of", parse_formula};
