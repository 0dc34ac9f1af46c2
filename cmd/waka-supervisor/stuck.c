#include "cmd/waka-supervisor/stuck.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct run_spec *run_spec;
static struct result *run_result;

void stuck_init(const struct run_spec *spec, struct result *result)
{
    run_spec = spec;
    run_result = result;
}

int stuck_timeout_ms(void)
{
    long long seconds = field_number(run_spec, FIELD_KILL_TIMEOUT_S);
    return seconds > 0 && seconds < INT_MAX / 1000 ? (int)seconds * 1000 : INT_MAX;
}

void stuck_report(const char *what)
{
    if (!*run_result->node_fault)
        snprintf(run_result->node_fault, sizeof run_result->node_fault,
                 "after job %.100s, %.200s could not be killed in %d s; a file system may hang",
                 field_text(run_spec, FIELD_JOB_ID), what, stuck_timeout_ms() / 1000);
}

int stuck_await(pid_t pid, int limit_ms, const char *what)
{
    struct pollfd ended = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN};
    bool is_stuck = false;
    if (ended.fd >= 0 && poll(&ended, 1, limit_ms) == 0) {
        kill(-pid, SIGKILL);
        kill(pid, SIGKILL);
        is_stuck = poll(&ended, 1, stuck_timeout_ms()) == 0;
    }
    if (ended.fd >= 0)
        close(ended.fd);
    int status = SIGKILL;
    if (is_stuck)
        stuck_report(what);
    else
        waitpid(pid, &status, 0);
    return status;
}
