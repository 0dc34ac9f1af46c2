/* The options that say when a job runs and for how long, and what it and its owner are told. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "cmd/lib/submit/indices.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/termination_options.h"
#include "cmd/lib/submit/timing_options.h"
#include "proto/base/idioms.h"
#include "sched/text/units.h"

enum {
    MINUTE_S = 60,
    DEFAULT_NICE = 100,
    DEFAULT_WARNING_S = 60,
};

bool slurm_read_time(struct submission *submission, const char *value, GError **error)
{
    int64_t time_s;
    if (!slurm_duration_parse(value, &time_s, error))
        return fail_within(error, "--time: ");
    time_s = (time_s + MINUTE_S - 1) / MINUTE_S * MINUTE_S;
    submission->spec->walltime_s = time_s ? MIN(time_s, DURATION_INFINITE_S) : DURATION_INFINITE_S;
    return true;
}

static bool parse_begin(struct submission *submission, const char *value, GError **error)
{
    return slurm_date_parse(value, submission->cli->moment, SLURM_NEXT,
                            &submission->spec->not_before_s, error) ||
           fail_within(error, "--begin: ");
}

bool slurm_read_begin(struct submission *submission, const char *value, GError **error)
{
    return timing_read_start_by(parse_begin, submission, value, error);
}

bool slurm_read_nice(struct submission *submission, const char *value, GError **error)
{
    gint64 nice = DEFAULT_NICE;
    if (*value && !g_ascii_string_to_signed(value, 10, -INT32_MAX, INT32_MAX, &nice, NULL))
        return fail_usage(error, "--nice takes a number, not '%s'", value);
    submission->submit.nice = nice;
    return nice >= 0 ||
           fail(error, INVALID, "--nice can only lower a priority; setspri raises one");
}

bool slurm_read_array(struct submission *submission, const char *value, GError **error)
{
    struct arena *arena = submission->cli->arena;
    const char *percent = strchr(value, '%');
    /* A list that a loop has gathered has a comma at one end. */
    g_autoptr(GString) indices = g_string_new(NULL);
    for (char **item =
             submission_split(submission, submission_before(submission, value, "%"), "[],");
         *item; item++)
        g_string_append_printf(indices, "%s%s", indices->len && **item ? "," : "", *item);
    submission->spec->array = arena_message(arena, waka__array_spec);
    g_autoptr(GError) cause = NULL;
    return (indices_parse_array(arena, indices->str, submission->spec->array, &cause) &&
            (!percent || timing_read_throttle(submission, percent + 1, &cause))) ||
           fail(error, INVALID, "Invalid job array specification: %s", cause->message);
}

/* Dependencies */

static const struct dependency_word {
    const char *name;
    Waka__Condition__Kind kind;
    bool by_index;
} dependency_words[] = {
    {"after", CONDITION(LEFT_QUEUE)},       {"afterok", CONDITION(SUCCEEDED)},
    {"afternotok", CONDITION(FAILED)},      {"afterany", CONDITION(ENDED)},
    {"afterburstbuffer", CONDITION(ENDED)}, {"aftercorr", CONDITION(SUCCEEDED), true},
};

static const struct dependency_word *find_word(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dependency_words); i++)
        if (g_ascii_strcasecmp(dependency_words[i].name, name) == 0)
            return &dependency_words[i];
    return NULL;
}

/* `JOB[+MINUTES]`. What scontrol shows has a remark after it: `7(unfulfilled)`. */
static bool add_condition(struct submission *submission, const struct dependency_word *word,
                          const char *text, GError **error)
{
    struct arena *arena = submission->cli->arena;
    text = submission_before(submission, text, "(");
    const char *plus = strchr(text, '+');
    guint64 minutes = 0;
    if (plus && !g_ascii_string_to_unsigned(plus + 1, 10, 0, INT32_MAX, &minutes, NULL))
        return fail_usage(error, "'%s' is not like 7+30, where 30 is in minutes", text);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(struct slurm_id));
    if (!slurm_ids_parse(arena, submission_before(submission, text, "+"), ids, error))
        return false;
    const struct slurm_id *id = (const void *)ids->data;
    if (ids->len != 1 || id->indices || id->step)
        return fail_usage(error, "'%s' is not a job such as 7 or 7_3", text);
    Waka__Condition *condition = arena_message(arena, waka__condition);
    condition->kind = word->kind;
    condition->by_index = word->by_index;
    condition->job = id->job;
    condition->delay_s = (int64_t)minutes * MINUTE_S;
    arena_append(arena, submission->submit.dependencies, after, condition);
    return true;
}

/* `KIND:JOB[:JOB...]`, `singleton`, or a bare job, which means afterany. */
static bool add_dependency(struct submission *submission, const char *item, GError **error)
{
    Waka__Dependencies *asked = submission->submit.dependencies;
    if (g_ascii_strcasecmp(item, "singleton") == 0) {
        asked->singleton = true;
        return true;
    }
    char **parts = submission_split(submission, item, ":");
    const struct dependency_word *word = find_word(g_ascii_isdigit(*item) ? "afterany" : *parts++);
    if (!word)
        return fail_usage(error,
                          "'%s' is none of afterok, afternotok, afterany, after, aftercorr and "
                          "singleton",
                          item);
    size_t earlier = asked->n_after;
    for (; *parts; parts++)
        if (**parts && !add_condition(submission, word, *parts, error))
            return false;
    return asked->n_after > earlier || fail_usage(error, "'%s' names no job", item);
}

static bool add_dependencies(struct submission *submission, const char *list, GError **error)
{
    if (strchr(list, ',') && strchr(list, '?'))
        return fail_usage(error, "'%s' has both , and ?", list);
    submission->submit.dependencies->any = strchr(list, '?') != NULL;
    for (char **item = submission_split(submission, list, ",?"); *item; item++)
        if (**item && !add_dependency(submission, *item, error))
            return false;
    return true;
}

bool slurm_read_dependency(struct submission *submission, const char *value, GError **error)
{
    struct slurm_reading *reading = slurm_reading(submission);
    reading->dependency = *value && !g_str_equal(value, "0") ? value : NULL;
    submission->submit.dependencies = arena_message(submission->cli->arena, waka__dependencies);
    g_autoptr(GError) cause = NULL;
    return !reading->dependency || add_dependencies(submission, value, &cause) ||
           fail(error, INVALID, "Job dependency problem: %s", cause->message);
}

bool slurm_read_kill_on_invalid_dep(struct submission *submission, const char *value,
                                    GError **error)
{
    return submission_read_yes(submission, value,
                               &slurm_reading(submission)->kills_on_invalid_dependency, error);
}

/* Warnings and mail */

/* `R:` lets a job overlap a reservation, which none may here. */
bool slurm_read_signal(struct submission *submission, const char *value, GError **error)
{
    const char *colon = strrchr(value, ':'), *at = strchr(value, '@');
    const char *letters = arena_substring(submission->cli->arena, value, colon ? colon - value : 0);
    guint64 warning_s = DEFAULT_WARNING_S;
    if (letters[strspn(letters, "BbRr:")] ||
        (at && !g_ascii_string_to_unsigned(at + 1, 10, 0, UINT16_MAX, &warning_s, NULL)))
        return fail_usage(error, "--signal takes [B:]SIGNAL[@SECONDS], not '%s'", value);
    if (strpbrk(letters, "Rr"))
        submission_warn_no_effect(submission, "R: in --signal", "no job overlaps a reservation");
    Waka__Termination *termination = arena_message(submission->cli->arena, waka__termination);
    termination->warning_s = (int64_t)warning_s;
    termination->warning_target = strpbrk(letters, "Bb") ? WAKA__TERMINATION__TARGET__TARGET_SCRIPT
                                                         : WAKA__TERMINATION__TARGET__TARGET_TASKS;
    submission->spec->termination = termination;
    return signal_parse(submission_before(submission, colon ? colon + 1 : value, "@"),
                        &termination->warning_signal, error);
}

static Waka__Mail *mail_of(struct submission *submission)
{
    if (!submission->spec->mail)
        submission->spec->mail = arena_message(submission->cli->arena, waka__mail);
    return submission->spec->mail;
}

/* An abort is any end that the cluster brings about, such as at the time limit. */
static bool add_mail_event(struct submission *submission, const char *event, GError **error)
{
    static const char *const aborts[] = {"TIME_LIMIT", "INVALID_DEPEND", NULL};
    static const char *const unsent[] = {
        "REQUEUE",       "STAGE_OUT",     "ARRAY_TASKS", "TIME_LIMIT_50",
        "TIME_LIMIT_80", "TIME_LIMIT_90", NULL};
    Waka__Mail *mail = mail_of(submission);
    if (g_str_equal(event, "NONE"))
        mail->at_begin = mail->at_end = mail->at_failure = mail->at_abort = false;
    else if (g_str_equal(event, "ALL"))
        mail->at_begin = mail->at_end = mail->at_failure = mail->at_abort = true;
    else if (g_str_equal(event, "BEGIN"))
        mail->at_begin = true;
    else if (g_str_equal(event, "END"))
        mail->at_end = true;
    else if (g_str_equal(event, "FAIL"))
        mail->at_failure = true;
    else if (g_strv_contains(aborts, event))
        mail->at_abort = true;
    else if (g_strv_contains(unsent, event))
        submission_warn_no_effect(submission, event, "mail is sent only as a job begins and ends");
    else
        return fail_usage(
            error, "--mail-type takes BEGIN, END, FAIL, TIME_LIMIT, ALL or NONE, not '%s'", event);
    return true;
}

bool slurm_read_mail_type(struct submission *submission, const char *value, GError **error)
{
    g_autofree char *capitals = g_ascii_strup(value, -1);
    for (char **event = submission_split(submission, capitals, ","); *event; event++)
        if (**event && !add_mail_event(submission, *event, error))
            return false;
    return true;
}

/* Without --mail-type they get no mail. */
bool slurm_read_mail_user(struct submission *submission, const char *value, GError **error)
{
    mail_of(submission);
    return options_read_recipients(submission, value, error);
}

/* Slurm would send a warning that is due before the start as the job starts, before it can have set
 * a handler. */
static void fit_warning(struct submission *submission)
{
    const Waka__JobSpec *spec = submission->spec;
    if (!spec->termination || !spec->walltime_s || spec->termination->warning_s < spec->walltime_s)
        return;
    spec->termination->warning_s = spec->walltime_s / 2;
    cli_warn(submission->cli,
             "--signal asks for a warning before the job has started; it comes after %" PRId64 " s",
             spec->termination->warning_s);
}

void slurm_finish_timing(struct submission *submission)
{
    fit_warning(submission);
    if (submission->spec->array)
        submission->spec->array->has_plain_ids = true;
    Waka__Dependencies **asked = &submission->submit.dependencies;
    if (*asked)
        (*asked)->keeps_waiting = !slurm_reading(submission)->kills_on_invalid_dependency;
}
