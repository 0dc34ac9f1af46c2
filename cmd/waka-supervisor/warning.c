#include "cmd/waka-supervisor/warning.h"

#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/steps.h"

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

/* The script may have become an srun, which passes on only what is queued for it alone. */
void warning_aim(const struct run_spec *spec, pid_t script_pid, int signal_number, uint32_t aim)
{
    for (size_t i = 0; aim == AIM_AT_TASKS && i < task_count; i++)
        forward(tasks[i], signal_number);
    if (aim == AIM_AT_ALL)
        proctrack_signal(signal_number);
    else if (aim >= AIM_AT_TASKS)
        steps_signal(signal_number, aim == AIM_AT_TASKS ? EVERY_STEP : aim - AIM_AT_STEP);
    else if (script_pid && role_of(spec) == RUNS_SCRIPT)
        sigqueue(script_pid, signal_number, (union sigval){0});
    else if (script_pid && role_of(spec) == RUNS_SESSION)
        forward(script_pid, signal_number);
}

void warning_send(const struct run_spec *spec, pid_t script_pid)
{
    enum warning_target target = field_number(spec, FIELD_WARNING_TARGET);
    warning_aim(spec, script_pid, (int)field_number(spec, FIELD_WARNING_SIGNAL),
                target == WARN_ALL     ? AIM_AT_ALL
                : target == WARN_TASKS ? AIM_AT_TASKS
                                       : AIM_AT_SCRIPT);
}
