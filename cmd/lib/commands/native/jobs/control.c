/* The requests for many jobs are sent without waiting for each, a thousand at a time. */
#include "cmd/lib/commands/native/jobs/control.h"

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/submit/termination_options.h"

enum {
    CHANGES_AT_ONCE = 1000
};

/* A request to change one job, with every part that it may need. */
struct request_parts {
    Waka__Request request;
    Waka__JobRequest job;
    Waka__JobId id;
    Waka__Cancel cancel;
    Waka__ChangeHolds holds;
    Waka__SendSignal signal;
};

const Waka__Request *control_request(struct cli *cli, struct job_control control,
                                     struct job_choice choice)
{
    struct request_parts *parts = arena_array(cli->arena, struct request_parts, 1);
    *parts = (struct request_parts){WAKA__REQUEST__INIT,      WAKA__JOB_REQUEST__INIT,
                                    WAKA__JOB_ID__INIT,       WAKA__CANCEL__INIT,
                                    WAKA__CHANGE_HOLDS__INIT, WAKA__SEND_SIGNAL__INIT};
    parts->id.id = parts->cancel.id = parts->holds.id = parts->signal.id = choice.id;
    parts->cancel.indices = parts->holds.indices = choice.indices;
    parts->cancel.message = (char *)(control.message ?: "");
    parts->cancel.grace_s = control.grace_s;
    parts->cancel.purge = control.purge;
    parts->holds.holds = control.holds;
    parts->signal.number = control.signal;
    parts->signal.target = control.target;
    parts->signal.step = control.step;

    /* The members of a oneof share their place. */
    parts->job.verb_case = control.verb;
    if (control.verb == JOB_VERB(CANCEL))
        parts->job.cancel = &parts->cancel;
    else if (control.holds)
        parts->job.hold = &parts->holds;
    else if (control.signal)
        parts->job.signal = &parts->signal;
    else
        parts->job.rerun = &parts->id;
    oneof_set(&parts->request, job, &parts->job);
    return &parts->request;
}

/* All are sent before any is answered, so each answer is reported, even after a grave one. */
static bool change_some(struct cli *cli, struct job_control control,
                        const struct job_choice *choices, size_t count, GError **error)
{
    const Waka__Request **requests = arena_array(cli->arena, const Waka__Request *, count);
    const GError **refusals = arena_array(cli->arena, const GError *, count);
    for (size_t i = 0; i < count; i++)
        requests[i] = control_request(cli, control, choices[i]);
    if (!cli_call_many(cli, requests, count, refusals, error))
        return false;
    bool goes_on = true;
    for (size_t i = 0; i < count; i++) {
        if (refusals[i])
            goes_on &= select_carry_on_after(cli, choices[i], refusals[i], goes_on ? error : NULL);
        else if (control.announced)
            cli_print(cli, "job '%s' %s\n", job_label(choices[i].id).text, control.announced);
    }
    return goes_on;
}

bool control_chosen(struct cli *cli, const GArray *chosen, struct job_control control,
                    GError **error)
{
    if (control.verb != JOB_VERB(CANCEL) && !control.holds)
        chosen = select_started_members(cli, chosen, error);
    for (unsigned first = 0; chosen && first < chosen->len; first += CHANGES_AT_ONCE) {
        cli_scoped(for_some, cli);
        if (!change_some(for_some, control, &g_array_index(chosen, struct job_choice, first),
                         MIN(chosen->len - first, CHANGES_AT_ONCE), error))
            return false;
    }
    return chosen;
}

bool control_jobs(struct cli *cli, const struct arguments *arguments, struct job_control control,
                  GError **error)
{
    const GArray *chosen = select_jobs(cli, arguments, control.announced, error);
    return chosen && control_chosen(cli, chosen, control, error);
}

const struct option_spec control_hold_options[] = {
    {'u', "user", NULL, "the user hold"},
    {'s', "system", NULL, "the system hold (ADMIN2)"},
    {'b', "batch", NULL, "the batch hold (ADMIN2)"},
    {'a', "every-hold", NULL, "all three"},
    {0},
};

uint32_t control_chosen_holds(const struct arguments *arguments, uint32_t by_default)
{
    uint32_t holds = (option_given(arguments, "u") ? HOLD(USER) : 0) |
                     (option_given(arguments, "s") ? HOLD(SYSTEM) : 0) |
                     (option_given(arguments, "b") ? HOLD(BATCH) : 0);
    return option_given(arguments, "a") ? JOB_ALL_HOLDS : holds ?: by_default;
}

bool run_cancel(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_control control = {JOB_VERB(CANCEL), .purge = option_given(arguments, "purge")};
    return control_jobs(cli, arguments, control, error);
}

bool run_hold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_control control = {JOB_VERB(HOLD), control_chosen_holds(arguments, HOLD(USER))};
    return control_jobs(cli, arguments, control, error);
}

bool run_release(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_control control = {JOB_VERB(RELEASE), control_chosen_holds(arguments, HOLD(USER))};
    return control_jobs(cli, arguments, control, error);
}

bool run_rerun(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return control_jobs(cli, arguments, (struct job_control){JOB_VERB(RERUN)}, error);
}

bool control_read_signal(const char *text, struct job_control *control, GError **error)
{
    control->verb = g_ascii_strcasecmp(text, "suspend") == 0  ? JOB_VERB(SUSPEND)
                    : g_ascii_strcasecmp(text, "resume") == 0 ? JOB_VERB(RESUME)
                                                              : JOB_VERB(SIGNAL);
    return control->verb != JOB_VERB(SIGNAL) || signal_parse(text, &control->signal, error);
}

bool run_signal(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct job_control control = {0};
    return control_read_signal(option_value(arguments, "s") ?: "TERM", &control, error) &&
           control_jobs(cli, arguments, control, error);
}
