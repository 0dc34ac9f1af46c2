/* waka-supervisor: sees one run through, whatever becomes of the agent that started it.
 *
 * It keeps the agent's privileges, so the job cannot signal it, and uses nothing but libc, because
 * a node has one for every job. It is two processes, so that if either is killed the other ends the
 * job: the inner one supervises, and the outer one prepares and clears up.
 *
 *     outer (main.c)   makes what the stages need (stages/), and waits; then finishes and removes
 *       |              them, and writes the result file that the agent reports from
 *     inner (run.c)    keeps the walltime, obeys the agent's FIFO, starts tasks, and ends what the
 *       |              script leaves behind
 *     script.c         prepares and enters the stages, becomes the owner, and execs the script
 *
 * protocol.h has all that passes between it and the agent. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/run.h"
#include "cmd/waka-supervisor/script.h"
#include "cmd/waka-supervisor/stuck.h"
#include "proto/base/exit_status.h"

enum {
    KILL_PAUSE_MS = 20
};

/* Passes on requests to end. Returns whether the inner process finished its work. */
static bool await_inner(pid_t inner)
{
    int status = 0;
    while (waitpid(inner, &status, WNOHANG) == 0)
        if (is_request_to_end(sigwaitinfo(run_signals(), NULL)))
            kill(inner, SIGTERM);
    return status == 0;
}

static void kill_what_is_left(void)
{
    for (int left_ms = stuck_timeout_ms(); left_ms > 0; left_ms -= KILL_PAUSE_MS) {
        proctrack_signal(SIGKILL);
        pid_t pid;
        while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (pid < 0)
            return;
        usleep(KILL_PAUSE_MS * 1000);
    }
    stuck_report("its processes");
}

static void add_usage(struct result *result)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    result->cpu_ms = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
                     (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
    if ((uint64_t)usage.ru_maxrss > result->memory_peak_kb)
        result->memory_peak_kb = usage.ru_maxrss;
}

static void deliver_output(const struct run_spec *spec, struct result *result)
{
    const char *kept = field_text(spec, FIELD_KEPT_PATH);
    if (!*field_text(spec, FIELD_DELIVER) || rmdir(kept) == 0 || errno == ENOENT)
        return;
    pid_t pid = fork();
    if (pid == 0)
        script_deliver_output(spec);
    int status = EXIT_FAILURE;
    if (pid > 0)
        waitpid(pid, &status, 0);
    rmdir(kept);
    if (status && !*result->note)
        result_set(result, result->exit_status,
                   "its output could not be delivered, and is kept on its node in %s", kept);
}

static void watch_inner(const struct run_context *context, struct result *result)
{
    pid_t inner = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 ? fork() : -1;
    if (inner < 0) {
        result_set(result, RUN_RETRY_START, "cannot start a process: %m");
        return;
    }
    if (inner == 0) {
        prctl(PR_SET_PDEATHSIG, SIGHUP);
        run_supervise(context, result);
        _exit(EXIT_SUCCESS);
    }
    if (!await_inner(inner)) {
        kill_what_is_left();
        result_set(result, RUN_LOST, "its supervisor was killed");
    }
    ssh_record_close(context);
    add_usage(result);
    deliver_output(context->spec, result);
    stages_finish(context, result);
}

/* Opened before the script starts, so that a spool that takes no more files refuses the run rather
 * than loses its result. */
static int create_result_file(const char *run_name)
{
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s" RESULT_SUFFIX, run_name);
    return openat(SPOOL_FD, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

/* After a supervisor that was killed, or a power cut. */
static _Noreturn void clear_up(const struct run_spec *record)
{
    const char *storage = field_text(record, FIELD_PRIVATE_STORAGE);
    execl("/bin/rm", "rm", "-rf", "--one-file-system", "--", field_text(record, FIELD_TEMPORARY),
          *storage ? storage : NULL, NULL);
    _exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    struct run_spec spec;
    if (argc != 2 || !run_spec_read(&spec, RUN_SPEC_FD)) {
        fputs("waka-supervisor: only waka-agent starts this program\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], SEND_OUTPUT_ARGUMENT) == 0)
        script_send_output(&spec);
    if (strcmp(argv[1], CLEAR_UP_ARGUMENT) == 0)
        clear_up(&spec);
    sigprocmask(SIG_BLOCK, run_signals(), NULL);
    struct result *result =
        mmap(NULL, sizeof *result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int result_fd = result == MAP_FAILED ? -1 : create_result_file(argv[1]);
    if (result_fd < 0 || fchdir(SPOOL_FD) != 0)
        return EXIT_FAILURE;

    stuck_init(&spec, result);
    struct run_context context = {.spec = &spec, .name = argv[1], .step_kind = "script"};
    if (stages_make(&context, result))
        watch_inner(&context, result);
    stages_remove(&context);
    result->magic = RESULT_MAGIC;
    return write(result_fd, result, sizeof *result) == sizeof *result ? EXIT_SUCCESS : EXIT_FAILURE;
}
