#include "cmd/lib/submit/termination_options.h"

#include <signal.h>
#include <string.h>

#include "sched/text/units.h"

#define TARGET(name) WAKA__TERMINATION__TARGET__TARGET_##name

enum {
    DEFAULT_WARNING_S = 60
};

static const char *const target_names[] = {
    [TARGET(SCRIPT)] = "script", [TARGET(TASKS)] = "tasks", [TARGET(ALL)] = "all"};

static const char *target_name(Waka__Termination__Target target)
{
    return (unsigned)target < G_N_ELEMENTS(target_names) ? target_names[target] : "unknown";
}

bool signal_parse(const char *text, uint32_t *number, GError **error)
{
    guint64 found = 0;
    g_ascii_string_to_unsigned(text, 10, 1, NSIG - 1, &found, NULL);
    const char *name = text + (g_ascii_strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);
    for (int known = 1; known < NSIG && !found; known++)
        if (sigabbrev_np(known) && g_ascii_strcasecmp(sigabbrev_np(known), name) == 0)
            found = known;
    *number = found;
    return found || fail_usage(error, "'%s' is not a signal such as USR1 or 10", text);
}

static Waka__Termination *termination_of(struct submission *submission)
{
    Waka__JobSpec *spec = submission->spec;
    if (!spec->termination)
        spec->termination = arena_message(submission->cli->arena, waka__termination);
    return spec->termination;
}

static bool read_target(const char *name, Waka__Termination__Target *target, GError **error)
{
    for (*target = 0; *target < G_N_ELEMENTS(target_names); (*target)++)
        if (g_ascii_strcasecmp(name, target_names[*target]) == 0)
            return true;
    return fail_usage(error, "a signal goes to script, tasks or all, not to '%s'", name);
}

static bool read_warning(struct submission *submission, const char *value,
                         Waka__Termination__Target target, GError **error)
{
    Waka__Termination *termination = termination_of(submission);
    termination->warning_target = target;
    termination->warning_s = DEFAULT_WARNING_S;
    const char *at = strchr(value, '@');
    if (at && !duration_parse(at + 1, &termination->warning_s, error))
        return as_usage_error(error);
    const char *words = submission_before(submission, value, "@");
    const char *colon = strchr(words, ':');
    return (!colon || read_target(submission_before(submission, words, ":"),
                                  &termination->warning_target, error)) &&
           signal_parse(colon ? colon + 1 : words, &termination->warning_signal, error);
}

bool termination_read_warning(struct submission *submission, const char *value, GError **error)
{
    return read_warning(submission, value, TARGET(SCRIPT), error);
}

bool termination_read_warning_for_all(struct submission *submission, const char *value,
                                      GError **error)
{
    return read_warning(submission, value, TARGET(ALL), error);
}

bool termination_read_kill_delay(struct submission *submission, const char *value, GError **error)
{
    return duration_parse(value, &termination_of(submission)->kill_delay_s, error) ||
           as_usage_error(error);
}

const char *termination_warning_text(struct arena *arena, const Waka__Termination *termination)
{
    if (!termination || !termination->warning_signal)
        return "";
    const char *name = sigabbrev_np((int)termination->warning_signal)
                           ?: arena_printf(arena, "%u", termination->warning_signal);
    g_autofree char *time = duration_format_hours(termination->warning_s);
    return arena_printf(arena, "%s:%s@%s", target_name(termination->warning_target), name, time);
}
