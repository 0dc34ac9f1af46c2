/* Joining this terminal to a job: `qsub -I`, once the job is submitted, and `waka shell`. */
#include <signal.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/native/tasks/stream.h"
#include "cmd/lib/commands/native/tasks/tasks.h"
#include "proto/base/idioms.h"
#include "sched/lifecycle/sisters.h"

enum {
    PAUSE_MS_FIRST = 5,
    PAUSE_MS_MAX = 999,
    END_PATIENCE_MS = 10000,
    SIGNALLED = 128,
};

bool check_terminal(const struct cli *cli, GError **error)
{
    return (cli->connect && isatty(STDIN_FILENO)) ||
           fail_usage(error, "-I needs a terminal on standard input");
}

/* Sets `node` once the job runs. An outage is waited out. */
static bool look_once(struct cli *world, uint64_t id, char **node, GError **error)
{
    cli_scoped(cli, world);
    g_autoptr(GError) cause = NULL;
    const Waka__Job *job = select_fetch_job(cli, id, &cause);
    if (!job && error_status(cause) == WAKA__STATUS__STATUS_UNAVAILABLE)
        return true;
    if (!job)
        return fail_with(error, cause);
    if (job->status->state == STATE(RUNNING) && !run_is_preparing(job->status))
        *node = g_strdup(job->status->shares[0]->node);
    return !job_has_ended(job->status) ||
           fail(error, WRONG_STATE, "job %s has ended: %s", job_label(id).text, job->status->note);
}

static void announce(struct cli *cli, const char *before, uint64_t id, const char *after)
{
    cli_print(cli, "%s: %s %s %s\n", cli->program, before, cli_job_id(cli, id), after);
    fflush(cli->out);
}

char *await_start(struct cli *cli, uint64_t id, struct start_wait wait, GError **error)
{
    sigset_t interruptions, before;
    sigemptyset(&interruptions);
    sigaddset(&interruptions, SIGINT);
    sigaddset(&interruptions, SIGTERM);
    sigaddset(&interruptions, SIGHUP);
    sigprocmask(SIG_BLOCK, &interruptions, &before);
    if (wait.announces)
        announce(cli, "waiting for job", id, "to start");
    int64_t began_us = g_get_monotonic_time();
    char *node = NULL;
    while (look_once(cli, id, &node, error) && !node) {
        int64_t waited_ms = (g_get_monotonic_time() - began_us) / G_TIME_SPAN_MILLISECOND;
        if (wait.patience_ms && waited_ms >= wait.patience_ms) {
            (void)fail(error, FAILED, "job %s could not start in time, and is cancelled",
                       job_label(id).text);
            break;
        }
        if (wait.notice && waited_ms >= PAUSE_MS_MAX)
            fprintf(cli->err, "%s: %s\n", cli->program, g_steal_pointer(&wait.notice));
        long pause_ms = MIN(PAUSE_MS_FIRST + waited_ms / 2, PAUSE_MS_MAX);
        if (sigtimedwait(&interruptions, NULL, &(struct timespec){0, pause_ms * 1000000}) > 0) {
            (void)fail(error, FAILED, "interrupted, so job %s is cancelled", job_label(id).text);
            break;
        }
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return node;
}

void cancel_unattended(struct cli *cli, uint64_t id)
{
    Waka__Cancel order = WAKA__CANCEL__INIT;
    order.id = id;
    cli_ask_verb(cli, job, cancel, &order, NULL);
}

static bool converse(struct cli *cli, struct stream *stream, GError **error)
{
    struct termios cooked;
    if (tcgetattr(STDIN_FILENO, &cooked) != 0)
        return fail_errno(error, "cannot use the terminal");
    struct termios raw = cooked;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    sigset_t resize;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    sigprocmask(SIG_BLOCK, &resize, NULL);

    struct feed feed = {STDIN_FILENO, signalfd(-1, &resize, SFD_CLOEXEC)};
    bool followed = streams_follow(cli, &stream, 1, feed, error);
    if (feed.resize_fd >= 0)
        close(feed.resize_fd);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    return followed;
}

static bool run_on_terminal(struct cli *cli, struct stream *stream, const char *const *words,
                            GError **error)
{
    stream_put_window(stream);
    stream_printf(stream, PACKET_VARIABLE, "TERM=%s", cli_getenv(cli, "TERM") ?: "dumb");
    if (!stream_put_command(stream, words, error) || !converse(cli, stream, error))
        return false;
    cli->exit_status = stream->exit_status;
    return true;
}

/* NULL unless the job is known to have ended, or is being stopped, for a reason. A shell is gone a
 * little before the cluster hears why. */
static const char *reason_for_end(struct cli *cli, uint64_t id)
{
    int64_t deadline_us = g_get_monotonic_time() + END_PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    for (unsigned pause_ms = PAUSE_MS_FIRST;; pause_ms = MIN(pause_ms * 2, PAUSE_MS_MAX)) {
        const Waka__Job *job = select_fetch_job(cli, id, NULL);
        if (!job)
            return NULL;
        const Waka__Sisters *sisters = run_sisters(job->status);
        const char *note = sisters && *sisters->note ? sisters->note : job->status->note;
        if (job_has_ended(job->status) || job->status->stop || (sisters && sisters->script_ended))
            return *note ? note : NULL;
        if (g_get_monotonic_time() >= deadline_us)
            return NULL;
        cli->sleep(cli->data, pause_ms);
    }
}

void tell_why_ended(struct cli *cli, uint64_t id)
{
    const char *reason = reason_for_end(cli, id);
    if (reason)
        cli_complain(cli,
                     arena_printf(cli->arena, "job %s was ended: %s", job_label(id).text, reason));
}

/* A shell that was killed, or cut off, cannot say why. Takes `cause`, which is NULL if it ended. */
static bool explain_end(struct cli *cli, uint64_t id, GError *cause, GError **error)
{
    bool was_killed = cause || cli->exit_status > SIGNALLED;
    const char *reason = was_killed ? reason_for_end(cli, id) : NULL;
    if (reason) {
        g_clear_error(&cause);
        return fail(error, FAILED, "job %s was ended: %s", job_label(id).text, reason);
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

bool attend_job(struct cli *cli, uint64_t id, const char *const *words, GError **error)
{
    g_autofree char *node = await_start(cli, id, (struct start_wait){.announces = true}, error);
    g_autoptr(Stream) stream = node ? stream_open(cli, id, node, REACH(SESSION), error) : NULL;
    if (!stream) {
        cancel_unattended(cli, id);
        return false;
    }
    announce(cli, "job", id, "ready");
    GError *cause = NULL;
    run_on_terminal(cli, stream, words, &cause);
    if (!explain_end(cli, id, cause, error))
        return false;
    announce(cli, "job", id, "completed");
    return true;
}

bool run_shell(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t id = 0;
    if (!parse_job_id(arguments->operands[0], &id, error))
        return false;
    if (!cli->connect || !isatty(STDIN_FILENO))
        return fail_usage(error, "this needs a terminal on standard input; waka-rsh does not");
    const char *node = option_value(arguments, "node") ?: "";
    g_autoptr(Stream) stream = stream_open(cli, id, node, REACH(TASK), error);
    if (!stream)
        return false;
    const char *const *command = arguments->operands + 1;
    command += *command && g_str_equal(*command, "--");
    GError *cause = NULL;
    return run_on_terminal(cli, stream, *command ? command : (const char *[]){"", NULL}, &cause) ||
           explain_end(cli, id, cause, error);
}
