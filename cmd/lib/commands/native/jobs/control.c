/* Cancelling, holding, releasing, rerunning and signalling, under all their names. */
#include <signal.h>
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "sched/text/units.h"

#define VERB(name) WAKA__JOB_REQUEST__VERB_##name

enum {
    CHANGES_AT_ONCE = 1000
};

struct change {
    Waka__JobRequest__VerbCase verb;
    uint32_t holds;
    /* What Maui prints after `job 'ID'`. Its commands also take expressions for ids. */
    const char *announced;
    const char *message;
    int64_t grace_s;
    uint32_t signal;
};

/* A request to change one job, with every part that it may need. */
struct order {
    Waka__Request request;
    Waka__JobRequest job;
    Waka__JobId id;
    Waka__Cancel cancel;
    Waka__ChangeHolds holds;
    Waka__SendSignal signal;
};

static const Waka__Request *request_for(struct cli *cli, struct change change, struct choice choice)
{
    struct order *order = arena_array(cli->arena, struct order, 1);
    *order = (struct order){WAKA__REQUEST__INIT, WAKA__JOB_REQUEST__INIT,  WAKA__JOB_ID__INIT,
                            WAKA__CANCEL__INIT,  WAKA__CHANGE_HOLDS__INIT, WAKA__SEND_SIGNAL__INIT};
    order->id.id = order->cancel.id = order->holds.id = order->signal.id = choice.id;
    order->cancel.indices = order->holds.indices = choice.indices;
    order->cancel.message = (char *)(change.message ?: "");
    order->cancel.grace_s = change.grace_s;
    order->holds.holds = change.holds;
    order->signal.number = change.signal;

    /* The members of a oneof share their place. */
    order->job.verb_case = change.verb;
    if (change.verb == VERB(CANCEL))
        order->job.cancel = &order->cancel;
    else if (change.holds)
        order->job.hold = &order->holds;
    else if (change.signal)
        order->job.signal = &order->signal;
    else
        order->job.rerun = &order->id;
    oneof_set(&order->request, job, &order->job);
    return &order->request;
}

/* All are sent before any is answered, so each answer is reported, even after a grave one. */
static bool change_some(struct cli *cli, struct change change, const struct choice *choices,
                        size_t count, GError **error)
{
    const Waka__Request **requests = arena_array(cli->arena, const Waka__Request *, count);
    const GError **refusals = arena_array(cli->arena, const GError *, count);
    for (size_t i = 0; i < count; i++) {
        if (choices[i].indices && change.verb != VERB(CANCEL) && !change.holds)
            return fail_usage(error, "name each member by itself here, as in 7[4]");
        requests[i] = request_for(cli, change, choices[i]);
    }
    if (!cli_call_many(cli, requests, count, refusals, error))
        return false;
    bool goes_on = true;
    for (size_t i = 0; i < count; i++) {
        if (refusals[i])
            goes_on &= carry_on_after(cli, choices[i], refusals[i], goes_on ? error : NULL);
        else if (change.announced)
            cli_print(cli, "job '%s' %s\n", job_label(choices[i].id).text, change.announced);
    }
    return goes_on;
}

static bool change_jobs(struct cli *cli, const struct arguments *arguments, struct change change,
                        GError **error)
{
    GArray *chosen = choose_jobs(cli, arguments, change.announced, error);
    for (unsigned first = 0; chosen && first < chosen->len; first += CHANGES_AT_ONCE) {
        cli_scoped(for_some, cli);
        if (!change_some(for_some, change, &g_array_index(chosen, struct choice, first),
                         MIN(chosen->len - first, CHANGES_AT_ONCE), error))
            return false;
    }
    return chosen;
}

static uint32_t chosen_holds(const struct arguments *arguments, uint32_t by_default)
{
    uint32_t holds = (option_given(arguments, "u") ? WAKA__HOLD__HOLD_USER : 0) |
                     (option_given(arguments, "s") ? WAKA__HOLD__HOLD_SYSTEM : 0) |
                     (option_given(arguments, "b") ? WAKA__HOLD__HOLD_BATCH : 0);
    return option_given(arguments, "a") ? JOB_ALL_HOLDS : holds ?: by_default;
}

/* Torque's operator hold is Maui's batch hold. */
static bool torque_holds(const struct arguments *arguments, uint32_t *holds, GError **error)
{
    const char *letters = option_value(arguments, "h") ?: "u";
    if (!*letters || letters[strspn(letters, "uos")])
        return fail_usage(error, "-h takes one or more of the letters u, o and s, not '%s'",
                          letters);
    *holds = (strchr(letters, 'u') ? WAKA__HOLD__HOLD_USER : 0) |
             (strchr(letters, 's') ? WAKA__HOLD__HOLD_SYSTEM : 0) |
             (strchr(letters, 'o') ? WAKA__HOLD__HOLD_BATCH : 0);
    return true;
}

bool run_cancel(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_jobs(cli, arguments, (struct change){VERB(CANCEL)}, error);
}

bool run_hold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(HOLD), chosen_holds(arguments, WAKA__HOLD__HOLD_USER)};
    return change_jobs(cli, arguments, change, error);
}

bool run_release(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(RELEASE), chosen_holds(arguments, WAKA__HOLD__HOLD_USER)};
    return change_jobs(cli, arguments, change, error);
}

bool run_qdel(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(CANCEL), .message = option_value(arguments, "m")};
    const char *delay = option_value(arguments, "W");
    if (delay && !duration_parse(delay, &change.grace_s, error))
        return as_usage_error(error);
    change.grace_s = delay ? MAX(change.grace_s, 1) : 0;
    if (option_given(arguments, "p"))
        cli_warn(cli, "-p has no effect: a job goes once its end is confirmed or its node is lost");
    return change_jobs(cli, arguments, change, error);
}

bool run_qhold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(HOLD)};
    return torque_holds(arguments, &change.holds, error) &&
           change_jobs(cli, arguments, change, error);
}

bool run_qrls(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(RELEASE)};
    return torque_holds(arguments, &change.holds, error) &&
           change_jobs(cli, arguments, change, error);
}

bool run_canceljob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_jobs(cli, arguments, (struct change){VERB(CANCEL), .announced = "cancelled"},
                       error);
}

bool run_sethold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(HOLD), chosen_holds(arguments, WAKA__HOLD__HOLD_SYSTEM), "held"};
    return change_jobs(cli, arguments, change, error);
}

bool run_releasehold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {VERB(RELEASE), chosen_holds(arguments, JOB_ALL_HOLDS), "released"};
    return change_jobs(cli, arguments, change, error);
}

bool run_rerun(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_jobs(cli, arguments, (struct change){VERB(RERUN)}, error);
}

/* A number, a name with or without SIG, or Torque's `suspend` and `resume`. */
static bool read_signal(const char *text, struct change *change, GError **error)
{
    change->verb = g_ascii_strcasecmp(text, "suspend") == 0  ? VERB(SUSPEND)
                   : g_ascii_strcasecmp(text, "resume") == 0 ? VERB(RESUME)
                                                             : VERB(SIGNAL);
    if (change->verb != VERB(SIGNAL))
        return true;
    guint64 number = 0;
    g_ascii_string_to_unsigned(text, 10, 1, NSIG - 1, &number, NULL);
    const char *name = text + (g_ascii_strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);
    for (int known = 1; known < NSIG && !number; known++)
        if (sigabbrev_np(known) && g_ascii_strcasecmp(sigabbrev_np(known), name) == 0)
            number = known;
    change->signal = number;
    return number || fail_usage(error, "'%s' is not a signal such as USR1 or 10", text);
}

bool run_signal(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {0};
    return read_signal(option_value(arguments, "s") ?: "TERM", &change, error) &&
           change_jobs(cli, arguments, change, error);
}

/* Moab's -h and -u may have the kind of hold before the jobs. */
static uint32_t take_hold_kind(struct arguments *arguments, uint32_t by_default)
{
    for (uint32_t holds = 1; holds <= JOB_ALL_HOLDS && arguments->n_operands > 1; holds++) {
        g_autofree char *name = holds == JOB_ALL_HOLDS ? g_strdup("all") : job_holds_text(holds);
        if (g_ascii_strcasecmp(name, *arguments->operands) == 0) {
            arguments->operands++;
            arguments->n_operands--;
            return holds;
        }
    }
    return by_default;
}

static bool read_moab_verb(struct arguments *arguments, struct change *change, GError **error)
{
    const struct given_option *option = arguments->options;
    switch (arguments->n_options == 1 ? option->spec->letter : 0) {
    case 'c':
        *change = (struct change){VERB(CANCEL), .announced = "cancelled"};
        return true;
    case 'h':
        *change =
            (struct change){VERB(HOLD), take_hold_kind(arguments, WAKA__HOLD__HOLD_USER), "held"};
        return true;
    case 'u':
        *change =
            (struct change){VERB(RELEASE), take_hold_kind(arguments, JOB_ALL_HOLDS), "released"};
        return true;
    case 'R':
        *change = (struct change){VERB(RERUN), .announced = "requeued"};
        return true;
    case 's':
        *change = (struct change){VERB(SUSPEND), .announced = "suspended"};
        return true;
    case 'r':
        *change = (struct change){VERB(RESUME), .announced = "resumed"};
        return true;
    case 'N':
        change->announced = "signalled";
        return read_signal(strchr(option->value, '=') ? strchr(option->value, '=') + 1
                                                      : option->value,
                           change, error);
    case 'C':
        return fail_usage(error, "-C is unsupported: jobs are not checkpointed");
    default:
        return fail_usage(error,
                          "give one of -c, -h, -u, -R, -s, -r, -N and -m, or -x and one job");
    }
}

bool run_mjobctl(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "x") && arguments->n_options == 1 && arguments->n_operands == 1)
        return command_named(cli, "runjob")->run(cli, arguments, error);
    if (option_given(arguments, "m") &&
        arguments->n_options - option_given(arguments, "force") == 1)
        return run_modify(cli, arguments, error);
    struct arguments rest = *arguments;
    struct change change = {0};
    return read_moab_verb(&rest, &change, error) && change_jobs(cli, &rest, change, error);
}
