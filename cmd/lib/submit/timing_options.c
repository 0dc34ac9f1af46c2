#include "cmd/lib/submit/timing_options.h"

#include <string.h>

#include "cmd/lib/submit/indices.h"
#include "sched/model/job.h"
#include "sched/text/dates.h"
#include "sched/text/suggest.h"

static Waka__ArraySpec *array_of(struct submission *submission)
{
    if (!submission->spec->array)
        submission->spec->array = arena_message(submission->cli->arena, waka__array_spec);
    return submission->spec->array;
}

bool timing_read_throttle(struct submission *submission, const char *value, GError **error)
{
    uint32_t throttle = 0;
    if (!g_str_equal(value, "0") && !submission_read_count("the limit on running members", value,
                                                           JOB_INDEX_MAX, &throttle, error))
        return false;
    array_of(submission)->throttle = throttle;
    return true;
}

/* Torque's `1-9,12%4`, Grid Engine's `1-99:2`, and Moab's `NAME[1-9]%4`. */
bool timing_read_array(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    char *indices = arena_printf(arena, "%s", value);
    char *percent = strchr(indices, '%');
    if (percent) {
        *percent = '\0';
        if (!timing_read_throttle(submission, percent + 1, error))
            return false;
    }
    char *bracket = strchr(indices, '[');
    if (bracket && g_str_has_suffix(indices, "]")) {
        if (bracket > indices)
            submission->spec->name = arena_printf(arena, "%.*s", (int)(bracket - indices), indices);
        indices = arena_printf(arena, "%.*s", (int)strlen(bracket) - 2, bracket + 1);
    }
    return !*indices || indices_parse_array(arena, indices, array_of(submission), error);
}

static bool parse_start(struct submission *submission, const char *value, GError **error)
{
    bool is_torque = !value[strspn(value, "0123456789.")];
    return (is_torque ? date_parse_torque : date_parse)(value, submission->cli->moment,
                                                        &submission->spec->not_before_s, error) ||
           as_usage_error(error);
}

/* The zone is the user's, but the present is the cluster's: this host's clock may be wrong. */
bool timing_read_start_by(option_reader *parse, struct submission *submission, const char *value,
                          GError **error)
{
    if (!parse(submission, value, error))
        return false;
    if (submission->only_checks)
        return true;
    struct cli asker = *submission->cli;
    if (!cli_ask_time(&asker, error))
        return false;
    submission->cli->moment.now_s = asker.moment.now_s;
    return parse(submission, value, error);
}

bool timing_read_start(struct submission *submission, const char *value, GError **error)
{
    return timing_read_start_by(parse_start, submission, value, error);
}

/* Dependencies */

#define KIND(name) WAKA__CONDITION__KIND__KIND_##name

static const struct dependency {
    const char *name;
    Waka__Condition__Kind kind;
    bool by_index;
} dependencies[] = {
    {"after", KIND(STARTED)},           {"afterok", KIND(SUCCEEDED)},
    {"afternotok", KIND(FAILED)},       {"afterany", KIND(ENDED)},
    {"afterstartarray", KIND(STARTED)}, {"afterokarray", KIND(SUCCEEDED)},
    {"afternotokarray", KIND(FAILED)},  {"afteranyarray", KIND(ENDED)},
    {"before", KIND(STARTED)},          {"beforeok", KIND(SUCCEEDED)},
    {"beforenotok", KIND(FAILED)},      {"beforeany", KIND(ENDED)},
    {"afterstart", KIND(STARTED)},      {"aftercorr", KIND(SUCCEEDED), true},
};

const char *timing_dependency_name(Waka__Condition__Kind kind, bool before, bool of_array)
{
    kind = kind == KIND(LEFT_QUEUE) ? KIND(STARTED) : kind;
    return dependencies[kind + (before ? 8 : of_array ? 4 : 0)].name;
}

static Waka__Dependencies *dependencies_of(struct submission *submission)
{
    if (!submission->submit.dependencies)
        submission->submit.dependencies = arena_message(submission->cli->arena, waka__dependencies);
    return submission->submit.dependencies;
}

static const struct dependency *find_dependency(const char *name, GError **error)
{
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < G_N_ELEMENTS(dependencies); i++) {
        if (g_ascii_strcasecmp(dependencies[i].name, name) == 0)
            return &dependencies[i];
        suggestion_offer(&suggestion, dependencies[i].name);
    }
    if (suggestion.nearest)
        (void)fail_usage(error, "unknown dependency '%s'; did you mean %s?", name,
                         suggestion.nearest);
    else
        (void)fail_usage(error, "unknown dependency '%s'; the form is like afterok:7:8,afterany:9",
                         name);
    return NULL;
}

/* `7`, `7[4]`, `7[]`, or `7[][5]` for five of its members; the cluster's name may be among them.
 * `+MINUTES` may follow. */
static bool read_condition(char *text, Waka__Condition *condition, GError **error)
{
    char *plus = strchr(text, '+');
    uint32_t minutes = 0;
    if (plus &&
        !submission_read_count("the delay in minutes", plus + 1, INT32_MAX / 60, &minutes, error))
        return false;
    if (plus)
        *plus = '\0';
    condition->delay_s = (int64_t)minutes * 60;
    g_autoptr(GString) id = g_string_new(text);
    const char *whole = strstr(text, "[]");
    const char *count = whole ? strchr(whole + 2, '[') : NULL;
    if (count) {
        g_autofree char *digits = g_strndup(count + 1, strcspn(count + 1, "]"));
        if (!submission_read_count("the count of members", digits, JOB_INDEX_MAX + 1,
                                   &condition->count, error))
            return false;
        g_string_truncate(id, count - text);
    }
    /* Torque's manual has `7.NAME[]`. */
    if (g_str_has_suffix(id->str, "[]"))
        g_string_truncate(id, id->len - 2);
    return parse_job_id(id->str, &condition->job, error);
}

static bool read_dependency(struct submission *submission, const char *item, GError **error)
{
    struct arena *arena = submission->cli->arena;
    Waka__Dependencies *asked = dependencies_of(submission);
    char **words = submission_split(submission, item, ":");
    if (g_ascii_strcasecmp(*words, "on") == 0) {
        return submission_read_count("on", words[1] ?: "", JOB_CONDITIONS_MAX, &asked->expected,
                                     error);
    }
    if (g_ascii_strcasecmp(item, "singleton") == 0) {
        asked->singleton = true;
        return true;
    }
    const struct dependency *dependency = find_dependency(*words, error);
    if (!dependency)
        return false;
    size_t count = 0;
    for (words++; *words; words++) {
        /* Scripts that gather ids in a loop leave a colon at one end. */
        if (!**words)
            continue;
        Waka__Condition *condition = arena_message(arena, waka__condition);
        condition->kind = dependency->kind;
        condition->by_index = dependency->by_index;
        if (!read_condition(*words, condition, error))
            return false;
        if (g_str_has_prefix(dependency->name, "before"))
            arena_append(arena, asked, before, condition);
        else
            arena_append(arena, asked, after, condition);
        count++;
    }
    return count || fail_usage(error, "%s names no job; the form is %s:JOB[:JOB...]",
                               dependency->name, dependency->name);
}

bool timing_read_depend(struct submission *submission, const char *value, GError **error)
{
    Waka__Dependencies *asked = dependencies_of(submission);
    bool has_earlier = asked->n_after || asked->singleton;
    if (strchr(value, '?') ? has_earlier || strchr(value, ',') : asked->any)
        return fail_usage(error, "join all dependencies with , or all with ? for any one of them");
    asked->any = strchr(value, '?') != NULL;
    for (char **item = submission_split(submission, value, ",?"); *item; item++) {
        /* To Moab a bare id means afterany. */
        const char *full = g_ascii_isdigit(**item)
                               ? arena_printf(submission->cli->arena, "afterany:%s", *item)
                               : *item;
        if (*full && !read_dependency(submission, full, error))
            return false;
    }
    return true;
}

static void add_awaited(struct submission *submission, const char *value, bool by_index)
{
    struct arena *arena = submission->cli->arena;
    for (char **name = submission_split(submission, value, ","); *name; name++) {
        uint64_t id;
        char *known =
            parse_job_id(*name, &id, NULL) ? arena_printf(arena, "%s", job_label(id).text) : *name;
        if (*known && by_index)
            arena_append(arena, dependencies_of(submission), names_by_index, known);
        else if (*known)
            arena_append(arena, dependencies_of(submission), names, known);
    }
}

bool timing_read_awaited(struct submission *submission, const char *value, GError **error)
{
    add_awaited(submission, value, false);
    return true;
}

bool timing_read_awaited_by_index(struct submission *submission, const char *value, GError **error)
{
    add_awaited(submission, value, true);
    return true;
}
