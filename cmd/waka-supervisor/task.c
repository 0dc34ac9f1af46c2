#include "cmd/waka-supervisor/task.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stream.h"
#include "cmd/waka-supervisor/warning.h"

enum {
    NOT_EXECUTABLE = 127,
    SIGNALLED = 128,
};

/* A descriptor is -1 once it is closed. A terminal is both `input` and `output`. */
struct task {
    bool has_terminal;
    struct winsize window;
    pid_t pid; /* 0 once it has ended. */
    int status;
    int input, output, errors;
    struct packet packet;
    size_t unwritten; /* The end of `packet`, which the task has yet to take. */
};

static struct winsize read_window(char *text)
{
    unsigned short rows = strtoul(text, &text, 10);
    return (struct winsize){.ws_row = rows, .ws_col = strtoul(text, NULL, 10)};
}

static void await_command(struct task *task)
{
    stream_send(PACKET_READY, "", 0);
    for (stream_receive(&task->packet); task->packet.kind != PACKET_COMMAND;
         stream_receive(&task->packet)) {
        char *value = task->packet.data;
        if (task->packet.kind == PACKET_WINDOW) {
            task->has_terminal = true;
            task->window = read_window(value);
        } else if (task->packet.kind == PACKET_VARIABLE) {
            const char *name = strsep(&value, "=");
            setenv(name, value ? value : "", true);
        }
    }
}

static _Noreturn void execute(struct packet *command)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    static char *words[PACKET_BYTES_MAX + 2];
    size_t count = 0;
    for (char *word = command->data; word < command->data + command->size; word += strlen(word) + 1)
        words[count++] = word;
    if (!count || !*words[0])
        words[0] = getenv("SHELL");
    closefrom(STDERR_FILENO + 1);
    if (words[0])
        execvp(words[0], words);
    dprintf(STDERR_FILENO, "waka: cannot execute %s: %m\n", words[0] ? words[0] : "a shell");
    _exit(NOT_EXECUTABLE);
}

static pid_t fork_with_pipes(struct task *task)
{
    int input[2], output[2], errors[2];
    if (pipe(input) != 0 || pipe(output) != 0 || pipe(errors) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        setsid();
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        dup2(errors[1], STDERR_FILENO);
    }
    close(input[0]);
    close(output[1]);
    close(errors[1]);
    task->input = input[1];
    task->output = output[0];
    task->errors = errors[0];
    return pid;
}

static void start(struct task *task)
{
    if (task->has_terminal) {
        task->pid = forkpty(&task->output, NULL, NULL, &task->window);
        task->input = task->output;
        task->errors = -1;
    } else {
        task->pid = fork_with_pipes(task);
    }
    if (task->pid == 0)
        execute(&task->packet);
    if (task->pid < 0)
        stream_fail(strerror(errno));
    fcntl(task->input, F_SETFL, O_NONBLOCK);
}

static void hear_client(struct task *task)
{
    stream_receive(&task->packet);
    if (task->packet.kind == PACKET_WINDOW && task->has_terminal) {
        task->window = read_window(task->packet.data);
        ioctl(task->output, TIOCSWINSZ, &task->window);
    } else if (task->packet.kind == PACKET_INPUT && task->input >= 0) {
        task->unwritten = task->packet.size;
        if (!task->packet.size && !task->has_terminal) {
            close(task->input);
            task->input = -1;
        }
    }
}

static void feed(struct task *task)
{
    ssize_t written = write(task->input, task->packet.data + task->packet.size - task->unwritten,
                            task->unwritten);
    if (written >= 0)
        task->unwritten -= written;
    else if (errno != EAGAIN)
        task->unwritten = 0;
}

static void take_signal(struct task *task, int signal_fd)
{
    struct signalfd_siginfo caught;
    int status;
    if (read(signal_fd, &caught, sizeof caught) < 0)
        return;
    if ((int)caught.ssi_signo == FORWARD_SIGNAL && caught.ssi_code == SI_QUEUE)
        kill(-task->pid, caught.ssi_int);
    if (waitpid(task->pid, &status, WNOHANG) <= 0)
        return;
    task->status = WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
    task->pid = 0;
}

static void pump_once(struct task *task, int signal_fd)
{
    struct pollfd ready[] = {{STREAM_FD, task->unwritten ? 0 : POLLIN},
                             {task->unwritten ? task->input : -1, POLLOUT},
                             {task->output, POLLIN},
                             {task->errors, POLLIN},
                             {task->pid ? signal_fd : -1, POLLIN}};
    poll(ready, sizeof ready / sizeof *ready, -1);
    if (ready[1].revents)
        feed(task);
    if (ready[0].revents)
        hear_client(task);
    if (ready[2].revents && !stream_forward(task->output, PACKET_OUTPUT))
        task->output = -1;
    if (ready[3].revents && !stream_forward(task->errors, PACKET_ERRORS))
        task->errors = -1;
    if (ready[4].revents)
        take_signal(task, signal_fd);
}

void task_serve(void)
{
    /* What is sent to the job is meant for the task, whose last words must still be passed on. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
    if (signal_fd < 0)
        stream_fail(strerror(errno));

    static struct task task;
    await_command(&task);
    start(&task);
    /* As with ssh, pipes are read to their end, but a terminal is hung up when its shell ends. */
    while (task.pid || (!task.has_terminal && (task.output >= 0 || task.errors >= 0)))
        pump_once(&task, signal_fd);
    while (task.output >= 0 && stream_forward(task.output, PACKET_OUTPUT))
        continue;
    stream_exit(task.status);
}
