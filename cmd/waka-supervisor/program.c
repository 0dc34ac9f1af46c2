#include "cmd/waka-supervisor/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-supervisor/run_spec.h"

enum {
    RUN_MS_MAX = 5 * 60 * 1000,
    NOT_EXECUTABLE = 127,
};

static _Noreturn void become_program(const char *const *words)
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

int program_run(const char *const *words)
{
    pid_t pid = fork();
    if (pid == 0)
        become_program(words);
    if (pid < 0)
        return NOT_EXECUTABLE;
    struct pollfd ended = {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN};
    if (ended.fd >= 0) {
        if (poll(&ended, 1, RUN_MS_MAX) == 0)
            kill(-pid, SIGKILL);
        close(ended.fd);
    }
    int status = 0;
    waitpid(pid, &status, 0);
    return exit_status_of(status);
}
