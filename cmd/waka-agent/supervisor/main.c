/* waka-supervisor: sees one run through, whatever becomes of the agent that started it.
 *
 * It keeps the agent's privileges, so the job cannot signal it, and uses nothing but libc, because
 * a node has one for every job. It exits only when the last process of the job is gone. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cmd/waka-agent/supervisor/descendants.h"
#include "cmd/waka-agent/supervisor/script.h"
#include "sched/nodes/exit_status.h"

#define NEVER_MS INT64_MAX

enum {
    KILL_REPEAT_MS = 100 /* For processes that were forked during the last sweep. */
};

/* The first of these to happen is why the run ended. */
enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_WALLTIME,
    ENDING_STOPPED,
    ENDING_ABANDONED,
};

struct run {
    int64_t limit_ms;
    int64_t kill_delay_ms;
    pid_t script_pid;
    int wait_status;

    bool suspended;
    int64_t ran_ms;     /* Before `resumed_ms`. */
    int64_t resumed_ms; /* When the walltime clock was last started. */

    uint32_t last_signal; /* Its sequence. */
    enum ending ending;
    int64_t kill_at_ms;
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int64_t field_ms(const struct description *description, enum field field)
{
    long long seconds = strtoll(field_text(description, field), NULL, 10);
    return (seconds < INT_MAX ? seconds : INT_MAX) * 1000;
}

static int64_t wall_ms(const struct run *run)
{
    return run->ran_ms + (run->suspended ? 0 : now_ms() - run->resumed_ms);
}

static void suspend(struct run *run)
{
    if (run->suspended || run->ending)
        return;
    run->ran_ms = wall_ms(run);
    run->suspended = true;
    descendants_freeze();
}

static void resume(struct run *run)
{
    if (!run->suspended)
        return;
    run->suspended = false;
    run->resumed_ms = now_ms();
    descendants_signal(SIGCONT);
}

/* A later call can only bring SIGKILL forward. */
static void end(struct run *run, enum ending ending, int64_t grace_ms)
{
    if (!run->ending) {
        run->ending = ending;
        descendants_signal(grace_ms ? SIGTERM : SIGKILL);
        resume(run);
    }
    if (now_ms() + grace_ms < run->kill_at_ms)
        run->kill_at_ms = now_ms() + grace_ms;
}

/* Returns whether any process of the job is left. */
static bool reap(struct run *run)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0)
        if (pid == run->script_pid) {
            run->wait_status = status;
            run->script_pid = 0;
        }
    if (pid < 0)
        return false;
    if (!run->script_pid && !run->ending)
        end(run, ENDING_EXITED, run->kill_delay_ms);
    return true;
}

/* An agent that has restarted repeats signals that it has passed on before. */
static void pass_signal(struct run *run, uint32_t signal)
{
    uint32_t sequence = signal >> CONTROL_SIGNAL_BITS;
    if (sequence <= run->last_signal)
        return;
    run->last_signal = sequence;
    descendants_signal((int)(signal - (sequence << CONTROL_SIGNAL_BITS)));
}

static void obey_controls(struct run *run)
{
    struct control control;
    while (read(CONTROL_FD, &control, sizeof control) == sizeof control) {
        if (control.verb == CONTROL_STOP)
            end(run, ENDING_STOPPED, control.grace_s * INT64_C(1000));
        else if (control.verb == CONTROL_ABANDON)
            end(run, ENDING_ABANDONED, control.grace_s * INT64_C(1000));
        else if (control.verb == CONTROL_SUSPEND)
            suspend(run);
        else if (control.verb == CONTROL_RESUME)
            resume(run);
        else if (control.verb == CONTROL_SIGNAL)
            pass_signal(run, control.signal);
    }
}

/* SIGTERM is how a node that shuts down says so. */
static void obey_signals(struct run *run, int signal_fd)
{
    struct signalfd_siginfo caught;
    while (read(signal_fd, &caught, sizeof caught) == sizeof caught)
        if (caught.ssi_signo != SIGCHLD)
            end(run, ENDING_ABANDONED, run->kill_delay_ms);
}

static int64_t deadline_ms(const struct run *run)
{
    if (run->ending)
        return run->kill_at_ms;
    if (run->suspended || !run->limit_ms)
        return NEVER_MS;
    return run->resumed_ms + run->limit_ms - run->ran_ms;
}

static void meet_deadline(struct run *run)
{
    if (now_ms() < deadline_ms(run))
        return;
    if (run->ending) {
        descendants_signal(SIGKILL);
        run->kill_at_ms = now_ms() + KILL_REPEAT_MS;
    } else {
        end(run, ENDING_WALLTIME, run->kill_delay_ms);
    }
}

static void supervise(struct run *run, int signal_fd)
{
    struct pollfd sources[] = {{CONTROL_FD, POLLIN}, {signal_fd, POLLIN}};
    for (;;) {
        int64_t wait_ms = deadline_ms(run) - now_ms();
        poll(sources, 2, wait_ms < 0 ? 0 : wait_ms > INT_MAX ? INT_MAX : (int)wait_ms);
        obey_signals(run, signal_fd);
        if (!reap(run))
            return;
        obey_controls(run);
        meet_deadline(run);
    }
}

static void set_outcome(struct result *result, int exit_status, const char *note)
{
    result->exit_status = exit_status;
    snprintf(result->note, sizeof result->note, "%s", note);
}

/* `result` already holds the failure, if the script never began. */
static void describe_end(const struct run *run, struct result *result)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    result->cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                     (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
    result->memory_peak_kb = usage.ru_maxrss;
    result->wall_ms = wall_ms(run);
    result->stopped = run->ending == ENDING_STOPPED;

    if (result->exit_status)
        return;
    if (run->ending == ENDING_WALLTIME)
        set_outcome(result, RUN_OVER_WALLTIME, "it ran past its walltime");
    else if (run->ending == ENDING_ABANDONED)
        set_outcome(result, RUN_LOST, "its node was shut down");
    else if (WIFSIGNALED(run->wait_status))
        result->exit_status = RUN_SIGNALLED + WTERMSIG(run->wait_status);
    else
        result->exit_status = WEXITSTATUS(run->wait_status);
}

static int catch_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static struct result run_script(const struct description *description)
{
    /* The child shares this page until it execs, to say why it could not. */
    struct result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct result result = {0};
    struct run run = {.limit_ms = field_ms(description, FIELD_LIMIT_S),
                      .kill_delay_ms = field_ms(description, FIELD_KILL_DELAY_S),
                      .resumed_ms = now_ms(),
                      .kill_at_ms = NEVER_MS};
    int signal_fd = catch_signals();
    if (shared == MAP_FAILED || signal_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        (run.script_pid = fork()) < 0) {
        set_outcome(&result, RUN_RETRY_START, strerror(errno));
        return result;
    }
    if (run.script_pid == 0)
        script_become(description, shared);

    supervise(&run, signal_fd);
    result = *shared;
    describe_end(&run, &result);
    return result;
}

/* Opened before the script starts, so that a spool that takes no more files refuses the run rather
 * than loses its result. */
static int create_result_file(const char *run_name)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s" RESULT_SUFFIX, run_name);
    return openat(SPOOL_FD, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

int main(int argc, char **argv)
{
    struct description description;
    if (argc != 2 || !description_read(&description, DESCRIPTION_FD)) {
        fputs("waka-supervisor: only waka-agent starts this program\n", stderr);
        return 2;
    }
    int result_fd = create_result_file(argv[1]);
    if (result_fd < 0 || fchdir(SPOOL_FD) != 0)
        return EXIT_FAILURE;

    struct result result = run_script(&description);
    result.magic = RESULT_MAGIC;
    /* First, because on a full disk this makes room for the result. */
    unlink(field_text(&description, FIELD_SCRIPT_PATH));
    unlink(field_text(&description, FIELD_NODES_PATH));
    return write(result_fd, &result, sizeof result) == sizeof result ? EXIT_SUCCESS : EXIT_FAILURE;
}
