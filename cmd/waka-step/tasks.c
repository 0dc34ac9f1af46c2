#include "cmd/waka-step/tasks.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-step/usage.h"
#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/run_spec.h"

enum {
    /* Of input for several tasks. Often only the first reads it, and the others wait for that one.
     */
    BACKLOG_BYTES_MAX = 16 << 20,
    SWEEP_PAUSE_MS = 100,
    SWEEPING_MS_MAX = 10000, /* What cannot be killed is left to the end of the job. */
};

#define for_each_task(task, tasks)                                                                 \
    for (struct step_task * (task) = (tasks)->list; (task) < (tasks)->list + (tasks)->count;       \
         (task)++)

bool tasks_start(struct tasks *tasks, GError **error)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    tasks->signal_fd = signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
    if (tasks->signal_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return fail_errno(error, "cannot start a process");
    tasks->count = tasks->layout->ranks.n_local_tasks;
    tasks->list = g_new(struct step_task, tasks->count);
    bool have_started = task_start_all(tasks->layout, tasks->above, tasks->list, error);
    for_each_task (task, tasks)
        tasks->running += task->pid != 0;
    tasks->has_processes = tasks->running;
    return have_started;
}

/* One that has only just been forked has no group of its own yet. */
void tasks_signal(const struct tasks *tasks, int signal_number)
{
    for_each_task (task, tasks)
        if (task->pid && kill(-task->pid, signal_number) != 0)
            kill(task->pid, signal_number);
}

/* Input */

static void close_input(struct step_task *task)
{
    if (task->input_fd >= 0)
        close(task->input_fd);
    task->input_fd = -1;
    task->unwritten = 0;
}

static void write_input(void *data)
{
    struct tasks *tasks = data;
    size_t size = buffer_size(&tasks->input), backlog = 0;
    for_each_task (task, tasks) {
        ssize_t written =
            task->unwritten
                ? write(task->input_fd, buffer_data(&tasks->input) + size - task->unwritten,
                        task->unwritten)
                : 0;
        task->unwritten -= MAX(written, 0);
        if (written < 0 ? errno != EAGAIN : tasks->input_has_ended && !task->unwritten)
            close_input(task);
        backlog = MAX(backlog, task->unwritten);
    }
    buffer_consume(&tasks->input, size - backlog);
}

bool tasks_want_input(const struct tasks *tasks)
{
    const struct step_layout *layout = tasks->layout;
    bool is_shared = layout->ranks.n_tasks > 1 && !layout->command->input->is_for_one;
    for_each_task (task, tasks)
        if (task->unwritten > (is_shared ? BACKLOG_BYTES_MAX : 0))
            return false;
    return true;
}

/* One that has taken only what its pipe holds has read nothing. */
static void tell_if_input_is_held_up(struct tasks *tasks)
{
    for_each_task (task, tasks) {
        if (tasks->has_told_of_input || task->unwritten <= BACKLOG_BYTES_MAX ||
            tasks->input_bytes - task->unwritten > PACKET_BYTES_MAX)
            continue;
        g_autofree char *line = g_strdup_printf(
            "waka: the input waits for task %u to read it; with -i 0, only task 0 would get it\n",
            task->rank);
        channel_put(tasks->above, PACKET_ERRORS, line, strlen(line));
        tasks->has_told_of_input = true;
    }
}

void tasks_feed(struct tasks *tasks, const void *data, size_t size)
{
    buffer_append(&tasks->input, data, size);
    tasks->input_bytes += size;
    tasks->input_has_ended |= !size;
    for_each_task (task, tasks)
        task->unwritten += task->input_fd >= 0 ? size : 0;
    write_input(tasks);
    tell_if_input_is_held_up(tasks);
}

void tasks_resize_terminal(const struct tasks *tasks, const char *rows_and_columns)
{
    char *rest;
    struct winsize window = {.ws_row = strtoul(rows_and_columns, &rest, 10)};
    window.ws_col = strtoul(rest, NULL, 10);
    if (tasks->count && tasks->list->has_terminal)
        ioctl(tasks->list->outputs[0].fd, TIOCSWINSZ, &window);
}

/* Ends */

static uint64_t milliseconds_of(struct timeval time)
{
    return time.tv_sec * 1000 + time.tv_usec / 1000;
}

/* What it wrote last comes before the news of its end, unless output has to wait. */
static void take_end(struct tasks *tasks, struct step_task *task, int status, uint64_t peak_kb)
{
    task->pid = 0;
    tasks->running--;
    task->peak_kb = MAX(task->peak_kb, peak_kb);
    close_input(task);
    for (struct task_output *output = task->outputs; output < task->outputs + 2; output++)
        if (output->fd >= 0 && channel_has_room(tasks->above))
            task_output_pump(output);
    tasks->ended(task->rank, exit_status_of(status));
    if (!tasks->layout->command->without_mpi)
        mpi_task_ended(task->rank, status);
    if (!tasks->running)
        tasks->sweeps_end_ms = turn_now_ms() + SWEEPING_MS_MAX;
}

static void reap(void *data)
{
    struct tasks *tasks = data;
    struct signalfd_siginfo caught;
    if (read(tasks->signal_fd, &caught, sizeof caught) < 0)
        return;
    int status;
    pid_t pid;
    for (struct rusage used; (pid = wait4(-1, &status, WNOHANG | __WALL, &used)) > 0;) {
        tasks->reaped.user_ms += milliseconds_of(used.ru_utime);
        tasks->reaped.system_ms += milliseconds_of(used.ru_stime);
        for_each_task (task, tasks)
            if (task->pid == pid)
                take_end(tasks, task, status, used.ru_maxrss);
    }
    tasks->has_processes &= pid == 0;
}

static void kill_what_is_left(struct tasks *tasks, struct turn *turn)
{
    if (!turn_is_due(turn, tasks->sweep_at_ms))
        return;
    proctrack_signal(SIGKILL);
    tasks->sweep_at_ms = turn_now_ms() + SWEEP_PAUSE_MS;
    tasks->has_processes = tasks->sweep_at_ms < tasks->sweeps_end_ms;
}

static void pump(void *data)
{
    struct task_output *output = data;
    if (output->fd >= 0)
        task_output_pump(output);
}

/* With its processes gone, a pipe's end is not waited for: a stranger may have it open. */
static void prepare_output(const struct tasks *tasks, struct task_output *output, struct turn *turn)
{
    while (!tasks->has_processes && output->fd >= 0 && channel_has_room(tasks->above))
        if (!task_output_pump(output))
            task_output_close(output);
    if (output->file_fd >= 0 || channel_has_room(tasks->above))
        turn_watch(turn, output->fd, POLLIN, pump, output);
}

void tasks_prepare(struct tasks *tasks, struct turn *turn)
{
    if (!tasks->running && tasks->has_processes)
        kill_what_is_left(tasks, turn);
    if (tasks->has_processes)
        turn_watch(turn, tasks->signal_fd, POLLIN, reap, tasks);
    for_each_task (task, tasks) {
        prepare_output(tasks, &task->outputs[0], turn);
        prepare_output(tasks, &task->outputs[1], turn);
        if (task->unwritten)
            turn_watch(turn, task->input_fd, POLLOUT, write_input, tasks);
    }
}

bool tasks_are_done(const struct tasks *tasks)
{
    if (tasks->has_processes)
        return false;
    for_each_task (task, tasks)
        if (task->outputs[0].fd >= 0 || task->outputs[1].fd >= 0)
            return false;
    return true;
}

Waka__StepUsage tasks_usage(struct tasks *tasks)
{
    Waka__StepUsage sum = WAKA__STEP_USAGE__INIT;
    usage_add(&sum, &tasks->reaped);
    for_each_task (task, tasks) {
        uint64_t resident_kb = task->pid ? usage_measure(task->pid, &sum) : 0;
        task->peak_kb = MAX(task->peak_kb, resident_kb);
        usage_add(&sum, &(Waka__StepUsage){.task_peak_kb = task->peak_kb,
                                           .peak_rank = task->rank,
                                           .peak_node = (char *)tasks->layout->node_name,
                                           .peaks_kb = task->peak_kb});
    }
    return sum;
}
