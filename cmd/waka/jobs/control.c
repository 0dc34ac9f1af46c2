/* Cancelling, holding and releasing, under all their names. */
#include <inttypes.h>
#include <string.h>

#include "cmd/waka/jobs/jobs.h"

struct change {
    enum {
        CANCEL,
        HOLD,
        RELEASE
    } verb;
    uint32_t holds;
    const char *announced; /* What Maui prints after `job 'ID'`, or NULL for silence. */
};

static bool change_job(struct cli *cli, struct change change, uint64_t id, GError **error)
{
    Waka__Cancel job = WAKA__CANCEL__INIT;
    Waka__ChangeHolds holds = WAKA__CHANGE_HOLDS__INIT;
    job.id = holds.id = id;
    holds.holds = change.holds;

    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    if (change.verb == CANCEL)
        oneof_set(&request, cancel, &job);
    else if (change.verb == HOLD)
        oneof_set(&request, hold, &holds);
    else
        oneof_set(&request, release, &holds);
    if (!cli_ask(cli, job, &request, error))
        return false;
    if (change.announced)
        cli_print(cli, "job '%" PRIu64 "' %s\n", id, change.announced);
    return true;
}

static bool means_all(const struct arguments *arguments)
{
    return arguments->n_operands == 1 && g_ascii_strcasecmp(arguments->operands[0], "all") == 0;
}

/* A refusal is about one job, so the others are still tried. An outage ends it. */
static bool change_jobs(struct cli *cli, const struct arguments *arguments, struct change change,
                        GError **error)
{
    bool all = means_all(arguments);
    size_t count;
    const uint64_t *ids = all ? own_job_ids(cli, &count, error)
                              : parse_job_ids(cli, arguments->operands, &count, error);
    /* Last first, so that cancelling a running job does not start one that is next to go. */
    for (size_t i = 0; ids && i < count; i++) {
        g_autoptr(GError) cause = NULL;
        if (change_job(cli, change, ids[all && change.verb == CANCEL ? count - 1 - i : i], &cause))
            continue;
        Waka__Status status = error_status(cause);
        bool has_ended =
            status == WAKA__STATUS__STATUS_WRONG_STATE || status == WAKA__STATUS__STATUS_NOT_FOUND;
        if (!has_ended && status != WAKA__STATUS__STATUS_DENIED) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!all || !has_ended)
            cli_report(cli, cause);
    }
    return ids != NULL;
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
    return change_jobs(cli, arguments, (struct change){CANCEL}, error);
}

bool run_hold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {HOLD, chosen_holds(arguments, WAKA__HOLD__HOLD_USER)};
    return change_jobs(cli, arguments, change, error);
}

bool run_release(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {RELEASE, chosen_holds(arguments, WAKA__HOLD__HOLD_USER)};
    return change_jobs(cli, arguments, change, error);
}

bool run_qdel(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "W"))
        cli_warn(cli, "-W has no effect: the site sets the delay before SIGKILL");
    if (option_given(arguments, "m"))
        cli_warn(cli, "-m has no effect: no mail is sent");
    if (option_given(arguments, "p"))
        cli_warn(cli, "-p has no effect: a job goes once its end is confirmed or its node is lost");
    return run_cancel(cli, arguments, error);
}

bool run_qhold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {HOLD};
    return torque_holds(arguments, &change.holds, error) &&
           change_jobs(cli, arguments, change, error);
}

bool run_qrls(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {RELEASE};
    return torque_holds(arguments, &change.holds, error) &&
           change_jobs(cli, arguments, change, error);
}

bool run_canceljob(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return change_jobs(cli, arguments, (struct change){CANCEL, .announced = "cancelled"}, error);
}

bool run_sethold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {HOLD, chosen_holds(arguments, WAKA__HOLD__HOLD_SYSTEM), "held"};
    return change_jobs(cli, arguments, change, error);
}

bool run_releasehold(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct change change = {RELEASE, chosen_holds(arguments, JOB_ALL_HOLDS), "released"};
    return change_jobs(cli, arguments, change, error);
}
