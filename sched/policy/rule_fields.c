#include "sched/policy/rule_fields.h"

#include "proto/base/idioms.h"
#include "sched/config/accounts.h"
#include "sched/model/job_fields.h"
#include "sched/model/split.h"
#include "sched/policy/class_sizes.h"
#include "sched/policy/demand.h"
#include "sched/policy/groups.h"
#include "sched/resource/features.h"
#include "sched/resource/gres.h"
#include "sched/text/ranges.h"
#include "sched/text/suggest.h"
#include "sched/text/units.h"

enum value_kind {
    VALUE_TEXT,
    VALUE_COUNT,
    VALUE_DURATION,
    VALUE_SIZE,
    VALUE_FLAG,
};

/* A job, and what else it takes to read one of its fields. */
struct rule_subject {
    const struct config *config;
    const Waka__JobSpec *spec;
    const struct submit_term *term;
};

struct rule_field {
    const char *names; /* As in the configuration's tables. */
    enum value_kind kind;
    int64_t (*number)(struct rule_subject subject);
    /* Of a text: whether it, or any one of several, is like the pattern. */
    bool (*is_like)(struct rule_subject subject, const char *pattern);
    const struct job_field *stored; /* Its row among the job's fields, or NULL. */
};

/* Fields that are worked out */

static bool user_is_like(struct rule_subject subject, const char *pattern)
{
    return g_pattern_match_simple(pattern, subject.spec->user);
}

static bool host_is_like(struct rule_subject subject, const char *pattern)
{
    g_autofree char *whole = g_ascii_strdown(subject.spec->submit_host, -1);
    g_autofree char *in_short = g_strndup(whole, strcspn(whole, "."));
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    return g_pattern_match_simple(folded, whole) || g_pattern_match_simple(folded, in_short);
}

static bool group_is_like(struct rule_subject subject, const char *pattern)
{
    for (size_t i = 0; i < group_count(subject.spec); i++)
        if (g_pattern_match_simple(pattern, group_at(subject.spec, i)))
            return true;
    return false;
}

static bool account_is_like(struct rule_subject subject, const char *pattern)
{
    const struct account *account = account_find(subject.config, subject.spec->account);
    while (account && (account = account->parent))
        if (g_pattern_match_simple(pattern, account->name))
            return true;
    return *subject.spec->account && g_pattern_match_simple(pattern, subject.spec->account);
}

static bool feature_is_like(struct rule_subject subject, const char *pattern)
{
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    for (size_t i = 0; i < subject.spec->n_chunks; i++) {
        const Waka__Chunk *chunk = subject.spec->chunks[i];
        for (size_t j = 0; j < chunk->n_features; j++) {
            g_autofree char *text = g_ascii_strdown(chunk->features[j], -1);
            g_auto(GStrv) names = features_named_in(text);
            for (char **name = names; *name; name++)
                if (g_pattern_match_simple(folded, *name))
                    return true;
        }
    }
    return false;
}

static bool access_is_like(struct rule_subject subject, const char *pattern)
{
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    const char *name = node_access_name(subject.spec->node_access);
    return *name && g_pattern_match_simple(folded, name);
}

static int64_t nodes_of(struct rule_subject subject)
{
    return (int64_t)job_size(subject.spec).units;
}

static int64_t memory_of(struct rule_subject subject)
{
    return (int64_t)job_size(subject.spec).memory_mb;
}

static int64_t proc_memory_of(struct rule_subject subject)
{
    struct job_size size = job_size(subject.spec);
    uint64_t most_mb = job_split(subject.spec) ? (size.memory_mb + size.procs - 1) / size.procs : 0;
    for (size_t i = 0; i < subject.spec->n_chunks; i++) {
        const Waka__Resources *unit = subject.spec->chunks[i]->unit;
        uint32_t procs = MAX(unit->procs, 1);
        most_mb = MAX(most_mb, (unit->memory_mb + procs - 1) / procs);
    }
    return (int64_t)most_mb;
}

static int64_t procs_per_node_of(struct rule_subject subject)
{
    struct job_size size = job_size(subject.spec);
    uint32_t most = job_split(subject.spec) ? (size.procs + size.units - 1) / size.units : 0;
    for (size_t i = 0; i < subject.spec->n_chunks; i++)
        most = MAX(most, subject.spec->chunks[i]->unit->procs);
    return most;
}

static int64_t gres_of(struct rule_subject subject)
{
    return demand_gres_of_spec(subject.spec, subject.term->gres ?: GRES_GPUS);
}

static int64_t members_of(struct rule_subject subject)
{
    return subject.spec->array ? ranges_count(subject.spec->array->places) : 0;
}

static int64_t is_interactive(struct rule_subject subject)
{
    return subject.spec->launch && subject.spec->launch->interactive;
}

/* `group` and `account` are stored too, but a job has several of each. So is `node_access`, which
 * is a keyword and so has no letter case. */
static const struct rule_field computed_fields[] = {
    {"user", VALUE_TEXT, .is_like = user_is_like},
    {"host", VALUE_TEXT, .is_like = host_is_like},
    {"group", VALUE_TEXT, .is_like = group_is_like},
    {"account", VALUE_TEXT, .is_like = account_is_like},
    {"feature features", VALUE_TEXT, .is_like = feature_is_like},
    {"node_access", VALUE_TEXT, .is_like = access_is_like},
    {"nodes", VALUE_COUNT, nodes_of},
    {"ppn", VALUE_COUNT, procs_per_node_of},
    {"mem", VALUE_SIZE, memory_of},
    {"pmem", VALUE_SIZE, proc_memory_of},
    {"gpus gpu", VALUE_COUNT, gres_of},
    {"gres", VALUE_COUNT, gres_of},
    {"members", VALUE_COUNT, members_of},
    {"interactive", VALUE_FLAG, is_interactive},
    {0}};

/* Finding a field */

/* A start time is a date, which no rule can usefully name. */
static bool is_usable(const struct job_field *field)
{
    return field->type != JOB_FIELD_COMPOUND && field->type != JOB_FIELD_TIME;
}

static size_t short_length(const struct job_field *field)
{
    return strlen(field->name) - (field->type == JOB_FIELD_DURATION ? strlen("_s") : 0);
}

static const struct job_field *find_stored(const char *name)
{
    name = g_str_equal(name, "queue") ? "class" : g_str_equal(name, "wclimit") ? "walltime" : name;
    size_t length = strlen(name);
    for_each_job_field (field)
        if (is_usable(field) && short_length(field) == length && !memcmp(field->name, name, length))
            return field;
    return NULL;
}

/* Its `names` is NULL if there is none. */
static struct rule_field find_field(const char *name)
{
    static const enum value_kind kinds[] = {[JOB_FIELD_TEXT] = VALUE_TEXT,
                                            [JOB_FIELD_COUNT] = VALUE_COUNT,
                                            [JOB_FIELD_DURATION] = VALUE_DURATION,
                                            [JOB_FIELD_FLAG] = VALUE_FLAG};
    const struct job_field *stored = find_stored(name);
    const struct rule_field *computed = computed_fields;
    while (computed->names && !names_include(computed->names, name))
        computed++;
    struct rule_field field = *computed;
    if (stored && !field.names)
        field = (struct rule_field){stored->name, kinds[stored->type]};
    field.stored = stored;
    return field;
}

/* A name is never missing, and a group is the owner's to choose. */
static bool takes_default(struct rule_field field)
{
    const struct job_field *stored = field.stored;
    return stored ? !stored->get && stored->max && stored->change != JOB_FIELD_FIXED &&
                        !g_str_equal(stored->name, "name")
                  : field.kind == VALUE_SIZE;
}

static bool refuse_unknown(const char *name, bool for_default, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    for_each_job_field (field)
        if (is_usable(field))
            g_ptr_array_add(names, g_strndup(field->name, short_length(field)));
    for (const struct rule_field *field = computed_fields; field->names; field++)
        if (!find_stored(field->names))
            g_ptr_array_add(names, g_strndup(field->names, strcspn(field->names, " ")));
    struct suggestion suggestion = {.typed = name};
    for (unsigned i = names->len; i-- > 0;) {
        if (for_default && !takes_default(find_field(names->pdata[i])))
            g_ptr_array_remove_index(names, i);
        else
            suggestion_offer(&suggestion, names->pdata[i]);
    }
    const char *verb = for_default ? "give a default for" : "test";
    if (suggestion.nearest)
        return fail(error, INVALID, "a rule cannot %s '%s'; did you mean %s?", verb, name,
                    suggestion.nearest);
    g_autofree char *list = g_strjoinv(" ", (char **)names->pdata);
    return fail(error, INVALID, "a rule cannot %s '%s', only %s", verb, name, list);
}

/* Values */

static bool is_none(const char *value)
{
    return g_ascii_strcasecmp(value, "NONE") == 0;
}

static bool read_number(enum value_kind kind, const char *text, int64_t *number, GError **error)
{
    switch (kind) {
    case VALUE_DURATION:
        return duration_parse(text, number, error);
    case VALUE_SIZE:
        return size_parse(text, BARE_MEGABYTES, (uint64_t *)number, error);
    case VALUE_FLAG:
        *number = names_include("TRUE YES Y 1", text);
        return *number || names_include("FALSE NO N 0", text) ||
               fail(error, INVALID, "'%s' is not TRUE or FALSE", text);
    default:
        return g_ascii_string_to_signed(text, 10, 0, INT64_MAX, number, NULL) ||
               fail(error, INVALID, "'%s' is not a whole number", text);
    }
}

static int64_t number_of(struct rule_field field, struct rule_subject subject)
{
    return field.number ? field.number(subject)
                        : job_field_value(field.stored, subject.spec).number;
}

static bool is_like(struct rule_field field, struct rule_subject subject, const char *pattern)
{
    if (field.is_like)
        return field.is_like(subject, pattern);
    const char *text = job_field_value(field.stored, subject.spec).text;
    return *text && g_pattern_match_simple(pattern, text);
}

static bool is_given(struct rule_field field, struct rule_subject subject)
{
    return field.kind == VALUE_TEXT ? is_like(field, subject, "*") : number_of(field, subject) != 0;
}

/* Conditions */

static bool is_ordering(enum term_comparison comparison)
{
    return comparison != COMPARES_EQUAL && comparison != COMPARES_UNEQUAL;
}

/* Any other word would quietly match no job. */
static bool check_access(char *const *values, GError **error)
{
    for (; *values; values++)
        if (!strpbrk(*values, "*?") &&
            !names_include("NONE SHARED SINGLEUSER SINGLEJOB SINGLETASK", *values))
            return fail(error, INVALID,
                        "node_access: '%s' is not SHARED, SINGLEUSER, SINGLEJOB or SINGLETASK",
                        *values);
    return true;
}

bool rule_fields_check_condition(const struct submit_term *condition, GError **error)
{
    struct rule_field field = find_field(condition->field);
    if (!field.names)
        return refuse_unknown(condition->field, false, error);
    if (g_str_equal(field.names, "gres") != (condition->gres != NULL))
        return fail(error, INVALID, "gres, and no other field, takes a name: gres[gpus:h100]>2");
    if (is_ordering(condition->comparison) &&
        (field.kind == VALUE_TEXT || field.kind == VALUE_FLAG || condition->values[1] ||
         is_none(*condition->values)))
        return fail(error, INVALID,
                    "%s: < and > compare one amount; for this, write = or !=", condition->field);
    int64_t number;
    for (char **value = condition->values; *value && field.kind != VALUE_TEXT; value++)
        if (!is_none(*value) && !read_number(field.kind, *value, &number, error))
            return fail_within(error, "%s: ", condition->field);
    return field.is_like != access_is_like || check_access(condition->values, error);
}

/* `!=` is the denial of `=`, so that `class!=a,b` means neither. */
bool rule_fields_test(const struct config *config, const struct submit_term *condition,
                      const Waka__JobSpec *spec, const Waka__JobSpec *asked)
{
    struct rule_field field = find_field(condition->field);
    if (!field.names)
        return false;
    struct rule_subject subject = {config, spec, condition};
    bool is_denied = condition->comparison == COMPARES_UNEQUAL;
    enum term_comparison wanted = is_denied ? COMPARES_EQUAL : condition->comparison;
    bool holds = false;
    for (char **value = condition->values; *value && !holds; value++) {
        int64_t number;
        if (is_none(*value)) {
            holds = !is_given(field, (struct rule_subject){config, asked, condition});
        } else if (field.kind == VALUE_TEXT) {
            holds = is_like(field, subject, *value);
        } else if (read_number(field.kind, *value, &number, NULL)) {
            int64_t own = number_of(field, subject);
            holds = wanted & (own < number   ? COMPARES_LESS
                              : own > number ? COMPARES_GREATER
                                             : COMPARES_EQUAL);
        }
    }
    return holds != is_denied;
}

/* Defaults */

static bool read_default(const struct submit_term *term, struct rule_field field, int64_t *number,
                         GError **error)
{
    if (!field.names || !takes_default(field))
        return refuse_unknown(term->field, true, error);
    if (field.kind == VALUE_TEXT)
        return job_check_text(term->field, *term->values, field.stored->max, error);
    uint64_t most = field.stored ? field.stored->max : JOB_MEMORY_MB_MAX;
    return (read_number(field.kind, *term->values, number, error) &&
            job_check_at_most(term->field, *number, most, error)) ||
           fail_within(error, "%s: ", term->field);
}

bool rule_fields_check_default(const struct submit_term *term, GError **error)
{
    int64_t number;
    return read_default(term, find_field(term->field), &number, error);
}

bool rule_fields_give_default(const struct call *call, const struct submit_term *term,
                              Waka__JobSpec *spec)
{
    struct rule_field field = find_field(term->field);
    int64_t number = 0;
    if (!read_default(term, field, &number, NULL) ||
        is_given(field, (struct rule_subject){call->model->config, spec, term}))
        return false;
    if (field.kind == VALUE_TEXT)
        job_field_set_text(field.stored, spec, *term->values);
    else if (field.stored)
        G_STRUCT_MEMBER(int64_t, spec, field.stored->offset) = number;
    else
        class_sizes_give_memory(call, spec,
                                (struct default_memory){number, field.number == proc_memory_of});
    return true;
}
