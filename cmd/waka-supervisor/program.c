#include "cmd/waka-supervisor/program.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stuck.h"

enum {
    RUN_MS_MAX = 5 * 60 * 1000,
    NOT_EXECUTABLE = 127,
};

static _Noreturn void become_program(const char *const *words, const char *const *environment,
                                     int output_fd)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    if (output_fd >= 0) {
        dup2(output_fd, STDOUT_FILENO);
        dup2(output_fd, STDERR_FILENO);
    }
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    execve(words[0], (char *const *)words, (char *const *)environment);
    _exit(NOT_EXECUTABLE);
}

int program_run(const char *const *words)
{
    return program_run_with(words, (const char *[]){PROGRAM_PATH_VARIABLE, NULL}, -1);
}

int program_run_with(const char *const *words, const char *const *environment, int output_fd)
{
    pid_t pid = fork();
    if (pid == 0)
        become_program(words, environment, output_fd);
    if (pid < 0)
        return NOT_EXECUTABLE;
    return exit_status_of(stuck_await(pid, RUN_MS_MAX, words[0]));
}
