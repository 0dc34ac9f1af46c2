#include "cmd/waka-step/top.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "proto/base/exit_status.h"

enum {
    SHELL_SIGNALLED = 128
};

static int64_t after_s(int64_t seconds)
{
    return turn_now_ms() + CLAMP(seconds, 0, INT32_MAX) * 1000;
}

void top_begin(struct top *top, pid_t supervisor)
{
    int64_t limit_s = top->layout->command->limit_s;
    top->limit_at_ms = limit_s ? after_s(limit_s) : NEVER_MS;
    top->wait_ends_ms = top->kill_at_ms = NEVER_MS;
    Waka__StepStarted started = WAKA__STEP_STARTED__INIT;
    started.number = top->layout->launch->number;
    started.supervisor_pid = supervisor;
    channel_put_step(top->client, step_message(started, &started));
}

static void tell_reason(const struct top *top, const char *reason)
{
    Waka__StepAbort abort = WAKA__STEP_ABORT__INIT;
    abort.reason = (char *)reason;
    channel_put_step(top->client, step_message(abort, &abort));
}

/* Only the first cause counts. `reason` is for the client, and may be NULL. */
static void end_early(struct top *top, Waka__Outcome outcome, const char *reason, int signal_number)
{
    if (reason && !top->outcome)
        tell_reason(top, reason);
    if (!top->outcome || signal_number == SIGKILL)
        top->signal_all(signal_number);
    if (!top->outcome)
        top->kill_at_ms = after_s(top->layout->setup->kill_delay_s);
    top->outcome = top->outcome ?: outcome;
    top->limit_at_ms = top->wait_ends_ms = NEVER_MS;
}

void top_hear_end(struct top *top, const Waka__TaskEnd *end)
{
    const Waka__StepCommand *command = top->layout->command;
    if (!top->status_is_settled)
        top->exit_status = MAX(top->exit_status, end->exit_status);
    if (end->exit_status && !top->status_is_settled)
        channel_put_step(top->client, step_message(task_end, (Waka__TaskEnd *)end));
    if (end->exit_status && command->kills_on_failure && top->layout->ranks.n_tasks > 1)
        end_early(top, OUTCOME(FAILED), "a task has failed, so the others are being ended",
                  SIGTERM);
    if (command->wait_s && !top->outcome)
        top->wait_ends_ms = MIN(top->wait_ends_ms, after_s(command->wait_s));
}

/* The tasks that are killed for it have nothing to add. */
void top_hear_abort(struct top *top, const Waka__StepAbort *abort)
{
    if (!top->outcome || (!top->exit_status && !top->status_is_settled))
        top->exit_status = abort->exit_status;
    if (!top->status_is_settled)
        tell_reason(top, abort->reason);
    top->status_is_settled = true;
    end_early(top, OUTCOME(FAILED), NULL, SIGKILL);
}

void top_hear_signal(struct top *top, int signal_number)
{
    if (signal_number == SIGTERM || signal_number == SIGKILL)
        end_early(top, OUTCOME(CANCELLED), NULL, signal_number);
    else
        top->signal_all(signal_number);
}

void top_prepare(struct top *top, struct turn *turn)
{
    if (turn_is_due(turn, top->limit_at_ms))
        end_early(top, OUTCOME(TIMEOUT), "the step has run past its time limit", SIGTERM);
    if (turn_is_due(turn, top->wait_ends_ms))
        end_early(top, OUTCOME(FAILED), "the other tasks have outlasted the first for too long",
                  SIGTERM);
    if (turn_is_due(turn, top->kill_at_ms)) {
        top->kill_at_ms = NEVER_MS;
        top->signal_all(SIGKILL);
    }
}

static void tell_server(int server_fd, Waka__StepRecord *record, int flags)
{
    g_autoptr(GBytes) packed = message_pack(record);
    if (g_bytes_get_size(packed))
        send(server_fd, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed),
             flags | MSG_NOSIGNAL);
}

void top_tell_usage(int server_fd, Waka__StepUsage *usage)
{
    Waka__StepRecord record = WAKA__STEP_RECORD__INIT;
    record.usage = usage;
    tell_server(server_fd, &record, MSG_DONTWAIT);
}

void top_finish(const struct top *top, int server_fd, Waka__StepUsage *usage)
{
    int status = top->exit_status;
    if (!status && top->outcome && top->outcome != OUTCOME(CANCELLED) && !top->status_is_settled)
        status = EXIT_FAILURE;
    Waka__StepRecord record = WAKA__STEP_RECORD__INIT;
    record.usage = usage;
    record.exit_status = status;
    record.outcome = top->outcome ?: status ? OUTCOME(FAILED) : OUTCOME(SUCCEEDED);
    tell_server(server_fd, &record, 0);
    g_autofree char *text = g_strdup_printf(
        "%d", status > RUN_SIGNALLED ? status - RUN_SIGNALLED + SHELL_SIGNALLED : status);
    channel_put(top->client, PACKET_EXIT, text, strlen(text));
}
