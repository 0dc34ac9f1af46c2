#include "cmd/waka-supervisor/warning.h"

#include "cmd/waka-supervisor/proctrack.h"

static pid_t *tasks;
static size_t task_count;

void warning_add_task(pid_t pid)
{
    pid_t *grown = reallocarray(tasks, task_count + 1, sizeof pid);
    if (grown) {
        tasks = grown;
        tasks[task_count++] = pid;
    }
}

void warning_drop_task(pid_t pid)
{
    for (size_t i = 0; i < task_count; i++)
        if (tasks[i] == pid)
            tasks[i] = tasks[--task_count];
}

static void forward(pid_t server, int signal_number)
{
    sigqueue(server, FORWARD_SIGNAL, (union sigval){.sival_int = signal_number});
}

void warning_send(const struct run_spec *spec, pid_t script_pid)
{
    int signal_number = (int)field_number(spec, FIELD_WARNING_SIGNAL);
    enum warning_target target = field_number(spec, FIELD_WARNING_TARGET);
    if (target == WARN_ALL)
        proctrack_signal(signal_number);
    else if (target == WARN_TASKS)
        for (size_t i = 0; i < task_count; i++)
            forward(tasks[i], signal_number);
    else if (script_pid && role_of(spec) == RUNS_SCRIPT)
        kill(script_pid, signal_number);
    else if (script_pid && role_of(spec) == RUNS_SESSION)
        forward(script_pid, signal_number);
}
