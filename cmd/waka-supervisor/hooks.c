#include "cmd/waka-supervisor/hooks.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOOK_MS_MAX = 5 * 60 * 1000,
    NOT_EXECUTABLE = 127,
};

static _Noreturn void become_hook(const char *const *words)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    execve(words[0], (char *const *)words, (char *[]){"PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL});
    _exit(NOT_EXECUTABLE);
}

int hook_run(const char *const *words)
{
    pid_t pid = fork();
    if (pid == 0)
        become_hook(words);
    if (pid < 0)
        return NOT_EXECUTABLE;
    struct pollfd ended = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN};
    if (ended.fd >= 0) {
        if (poll(&ended, 1, HOOK_MS_MAX) == 0)
            kill(-pid, SIGKILL);
        close(ended.fd);
    }
    int status = 0;
    waitpid(pid, &status, 0);
    return exit_status_of(status);
}

#define TEXT(name) field_text(spec, FIELD_##name)

int hook_prologue(const struct run_spec *spec)
{
    const char *words[] = {TEXT(PROLOGUE), TEXT(JOB_ID),   TEXT(USER),
                           TEXT(GROUP),    TEXT(JOB_NAME), TEXT(RESOURCES),
                           TEXT(QUEUE),    TEXT(ACCOUNT),  NULL};
    return *words[0] ? hook_run(words) : 0;
}

int hook_epilogue(const struct run_spec *spec, const struct result *result)
{
    unsigned long cpu_s = result->cpu_ms / 1000, wall_s = result->wall_ms / 1000;
    char used[128], exit_status[16];
    snprintf(used, sizeof used, "cput=%02lu:%02lu:%02lu,mem=%lukb,walltime=%02lu:%02lu:%02lu",
             cpu_s / 3600, cpu_s / 60 % 60, cpu_s % 60, (unsigned long)result->memory_peak_kb,
             wall_s / 3600, wall_s / 60 % 60, wall_s % 60);
    snprintf(exit_status, sizeof exit_status, "%d", result->exit_status);
    const char *words[] = {TEXT(EPILOGUE), TEXT(JOB_ID),  TEXT(USER),      TEXT(GROUP),
                           TEXT(JOB_NAME), "0",           TEXT(RESOURCES), used,
                           TEXT(QUEUE),    TEXT(ACCOUNT), exit_status,     NULL};
    return *words[0] ? hook_run(words) : 0;
}
