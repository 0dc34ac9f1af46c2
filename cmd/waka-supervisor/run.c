#include "cmd/waka-supervisor/run.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cmd/waka-supervisor/login.h"
#include "cmd/waka-supervisor/notice.h"
#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/script.h"
#include "cmd/waka-supervisor/stages.h"
#include "cmd/waka-supervisor/steps.h"
#include "cmd/waka-supervisor/stream.h"
#include "cmd/waka-supervisor/stuck.h"
#include "cmd/waka-supervisor/task_socket.h"
#include "cmd/waka-supervisor/warning.h"
#include "proto/base/exit_status.h"

#define NEVER_MS INT64_MAX

enum {
    KILL_REPEAT_MS = 100, /* For processes that were forked during the last sweep. */
    /* Measuring may read all of /proc, so it gets rarer as a run gets older. */
    MEASURE_MS_MIN = 250,
    UNLIMITED_MEASURE_MS_MIN = 1000, /* Where it is only for show. */
    MEASURE_MS_MAX = 10000,
    MEASURE_SHARE_OF_AGE = 4,
    STREAMS_AT_ONCE = 64,
    SESSION_WAIT_MS = 60000,
    REASON_WAIT_MS = 10000,
    STEPS_NOTICE_MS = 1000, /* So that records of steps reach the log in batches. */
};

/* The first of these to happen is why the run ended. */
enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_WALLTIME,
    ENDING_MEMORY,
    ENDING_UNATTENDED,
    ENDING_STOPPED,
    ENDING_ABANDONED,
};

struct run {
    const struct run_spec *spec;
    const struct run_context *context;
    int64_t limit_ms;
    int64_t soft_limit_ms; /* 0 if there is none, or it has been signalled. */
    int64_t kill_delay_ms;
    bool notifies, passed_soft_limit;
    int64_t warned_limit_ms; /* The limit of which it was last warned, or 0. */
    pid_t script_pid;        /* Or that of the session, or of the child that prepares for either. */
    bool awaits_tasks;       /* Having no script is no reason to end. */
    int task_socket_fd;      /* -1 until somebody asks for a task. */
    bool prepared;
    int64_t unattended_at_ms;
    int wait_status;

    bool suspended;
    int64_t suspend_at_ms; /* A run that is notified of a suspension goes on until then. */
    int64_t ran_ms;        /* Before `resumed_ms`. */
    int64_t resumed_ms;    /* When the walltime clock was last started. */

    int64_t lease_ends_ms; /* On lease_now_ms(). */
    bool frozen, was_frozen;

    uint64_t memory_limit_kb; /* 0 if there is none, or the kernel enforces it. */
    struct notice measured;
    int64_t measured_ms, measure_at_ms;
    int64_t steps_notice_at_ms;

    uint32_t last_signal; /* Its sequence. */
    uint32_t aim;         /* Of the next. */
    enum ending ending;
    enum stop_reason stop_reason;
    int64_t kill_at_ms;
    int64_t stuck_at_ms; /* Set at the first SIGKILL. */
};

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int64_t now_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

/* A lease runs out while the machine sleeps, too. */
static int64_t lease_now_ms(void)
{
    return clock_ms(CLOCK_BOOTTIME);
}

static int64_t field_ms(const struct run_spec *spec, enum field field)
{
    long long seconds = field_number(spec, field);
    return (seconds < INT_MAX ? seconds : INT_MAX) * 1000;
}

static int64_t wall_ms(const struct run *run)
{
    return run->ran_ms + (run->suspended ? 0 : now_ms() - run->resumed_ms);
}

static void suspend_if_due(struct run *run)
{
    if (now_ms() < run->suspend_at_ms)
        return;
    run->suspend_at_ms = NEVER_MS;
    proctrack_freeze();
}

static void suspend(struct run *run)
{
    if (run->suspended || run->ending)
        return;
    run->ran_ms = wall_ms(run);
    run->suspended = true;
    if (run->notifies)
        proctrack_signal(SIGUSR1);
    run->suspend_at_ms = now_ms() + (run->notifies ? run->kill_delay_ms : 0);
    suspend_if_due(run);
}

static void resume(struct run *run)
{
    if (!run->suspended)
        return;
    run->suspended = false;
    run->suspend_at_ms = NEVER_MS;
    run->resumed_ms = now_ms();
    if (!run->frozen)
        proctrack_thaw();
}

/* The cluster may start the job again once its lease has ended. Its walltime runs on meanwhile,
 * since it keeps its resources. A run that is ending anyway loses the rest of its grace. */
static void follow_lease(struct run *run)
{
    bool has_ended = lease_now_ms() >= run->lease_ends_ms;
    if (has_ended == run->frozen)
        return;
    run->frozen = has_ended;
    run->was_frozen = true;
    if (has_ended && run->ending)
        run->kill_at_ms = now_ms();
    else if (has_ended)
        proctrack_freeze();
    else if (!run->suspended)
        proctrack_thaw();
}

static int64_t lease_deadline_ms(const struct run *run)
{
    return run->frozen || run->lease_ends_ms == NEVER_MS
               ? NEVER_MS
               : now_ms() + run->lease_ends_ms - lease_now_ms();
}

/* A later call can only bring SIGKILL forward. */
static void end(struct run *run, enum ending ending, int64_t grace_ms)
{
    if (run->frozen)
        grace_ms = 0;
    if (!run->ending) {
        run->ending = ending;
        bool notifies = run->notifies && ending != ENDING_EXITED;
        int signal_number = !grace_ms ? SIGKILL : notifies ? SIGUSR2 : SIGTERM;
        steps_end(ending == ENDING_STOPPED ? 0 : signal_number);
        proctrack_signal(signal_number);
        resume(run);
    }
    if (now_ms() + grace_ms < run->kill_at_ms)
        run->kill_at_ms = now_ms() + grace_ms;
}

/* Returns whether the run goes on. */
static bool reap(struct run *run)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        warning_drop_task(pid);
        if (pid == run->script_pid) {
            run->wait_status = status;
            run->script_pid = 0;
        }
    }
    if (run->awaits_tasks && !run->wait_status && !run->ending)
        return true;
    if (pid < 0 && !proctrack_cgroup_is_populated())
        return false;
    if (!run->script_pid && !run->ending)
        end(run, ENDING_EXITED, run->kill_delay_ms);
    return true;
}

/* An agent that has restarted repeats signals that it has passed on before. */
static void pass_signal(struct run *run, uint32_t signal)
{
    uint32_t sequence = signal >> CONTROL_SIGNAL_BITS;
    int number = (int)(signal - (sequence << CONTROL_SIGNAL_BITS));
    if (sequence > run->last_signal)
        warning_aim(run->spec, run->script_pid, number, run->aim);
    run->last_signal = MAX(run->last_signal, sequence);
    run->aim = AIM_AT_ALL;
}

static void announce_if_prepared(const struct run *run)
{
    if (run->prepared)
        notice_send(run->context->name, run->measured);
}

static void move_and_resume(struct run *run)
{
    stages_move(run->context);
    resume(run);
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
            move_and_resume(run);
        else if (control.verb == CONTROL_AIM)
            run->aim = control.aim;
        else if (control.verb == CONTROL_SIGNAL)
            pass_signal(run, control.signal);
        else if (control.verb == CONTROL_OPEN_TASK_SOCKET && run->task_socket_fd < 0)
            run->task_socket_fd = task_socket_open(run->context->name);
        else if (control.verb == CONTROL_LIMIT)
            run->limit_ms = control.limit_s * INT64_C(1000);
        else if (control.verb == CONTROL_STOP_REASON)
            run->stop_reason = control.reason;
        else if (control.verb == CONTROL_SEND_NOTICE)
            announce_if_prepared(run);
        else if (control.verb == CONTROL_LEASE || control.verb == CONTROL_EXTEND)
            lease_obey(&run->lease_ends_ms, control, lease_now_ms());
    }
}

/* SIGTERM is how a node that shuts down says so. */
static void obey_signals(struct run *run, int signal_fd)
{
    struct signalfd_siginfo caught;
    bool was_prepared = run->prepared;
    while (read(signal_fd, &caught, sizeof caught) == sizeof caught)
        if (is_request_to_end((int)caught.ssi_signo))
            end(run, ENDING_ABANDONED, run->kill_delay_ms);
        else if (caught.ssi_signo == PREPARED_SIGNAL)
            run->prepared = true;
    if (!was_prepared && role_of(run->spec) == RUNS_TASKS) /* The script waits for this. */
        announce_if_prepared(run);
}

/* Until then, streams wait at the task socket. */
static bool takes_streams(const struct run *run)
{
    return run->task_socket_fd >= 0 && run->prepared && !run->suspended && !run->frozen &&
           !(run->awaits_tasks && run->script_pid);
}

static void start_task(struct run *run, int stream_fd, bool is_session)
{
    pid_t pid = cgroup_fork_step(run->context, "task");
    if (pid == 0)
        script_become_task(run->context, stream_fd);
    if (pid > 0 && is_session && run->unattended_at_ms != NEVER_MS) {
        run->script_pid = pid;
        run->awaits_tasks = false;
        run->unattended_at_ms = NEVER_MS;
    } else if (pid > 0) {
        warning_add_task(pid);
    }
}

/* Only so many in one turn, so that a flood of them puts off no deadline. */
static void take_streams(struct run *run)
{
    enum stream_purpose purpose;
    for (int i = 0, fd; i < STREAMS_AT_ONCE && takes_streams(run) &&
                        (fd = task_socket_take_stream(run->task_socket_fd, &purpose)) >= 0;
         i++) {
        if (purpose == FOR_STEPS)
            steps_pass_stream(run->context, fd);
        else if (run->ending)
            stream_refuse(fd, PACKET_FAILED, "the job is ending");
        else
            start_task(run, fd, purpose == FOR_SESSION);
        close(fd);
    }
}

static void keep_step_records(struct run *run)
{
    if (steps_take_records(run->context)) {
        run->measured.has_steps = true;
        run->steps_notice_at_ms = MIN(run->steps_notice_at_ms, now_ms() + STEPS_NOTICE_MS);
    }
    if (now_ms() < run->steps_notice_at_ms)
        return;
    run->steps_notice_at_ms = NEVER_MS;
    announce_if_prepared(run);
}

/* srun and salloc hold their job through its step server, in place of opening a session. */
static void follow_hold(struct run *run)
{
    if (role_of(run->spec) != RUNS_SESSION || !run->awaits_tasks || run->ending ||
        steps_hold() == JOB_IS_NOT_HELD)
        return;
    run->unattended_at_ms = NEVER_MS;
    run->awaits_tasks = steps_hold() == JOB_IS_HELD;
    if (!run->awaits_tasks)
        run->wait_status = W_EXITCODE(steps_hold() & UINT8_MAX, 0);
}

static void end_if_unattended(struct run *run)
{
    if (now_ms() < run->unattended_at_ms)
        return;
    run->unattended_at_ms = NEVER_MS;
    end(run, ENDING_UNATTENDED, run->kill_delay_ms);
}

/* When the run will have run for `limit_ms`, which is 0 for no limit. */
static int64_t reaches_at_ms(const struct run *run, int64_t limit_ms)
{
    return run->suspended || !limit_ms ? NEVER_MS : run->resumed_ms + limit_ms - run->ran_ms;
}

/* A longer grace comes out of the run's own time, so that it overstays no more than any other. */
static int64_t early_term_ms(const struct run *run)
{
    return MIN(field_ms(run->spec, FIELD_EARLY_TERM_S), MAX(run->limit_ms - 1, 0));
}

static int64_t deadline_ms(const struct run *run)
{
    return run->ending ? run->kill_at_ms : reaches_at_ms(run, run->limit_ms - early_term_ms(run));
}

/* A run that is given more time is warned again. One that has too little to set a trap never is. */
static int64_t warning_at_ms(const struct run *run)
{
    int64_t after_ms = run->limit_ms - early_term_ms(run) - field_ms(run->spec, FIELD_WARNING_S);
    bool is_owed = field_number(run->spec, FIELD_WARNING_SIGNAL) && run->prepared && !run->ending &&
                   run->limit_ms > run->warned_limit_ms && after_ms > 0;
    return is_owed ? reaches_at_ms(run, after_ms) : NEVER_MS;
}

static void warn_if_due(struct run *run)
{
    if (now_ms() < warning_at_ms(run))
        return;
    run->warned_limit_ms = run->limit_ms;
    warning_send(run->spec, run->script_pid);
}

static void signal_soft_limit_if_due(struct run *run)
{
    if (now_ms() < reaches_at_ms(run, run->soft_limit_ms))
        return;
    run->soft_limit_ms = 0;
    run->passed_soft_limit = true;
    proctrack_signal(SIGUSR1);
}

static void meet_deadline(struct run *run)
{
    if (now_ms() < deadline_ms(run))
        return;
    if (run->ending) {
        proctrack_signal(SIGKILL);
        run->kill_at_ms = now_ms() + KILL_REPEAT_MS;
        run->stuck_at_ms = MIN(run->stuck_at_ms, now_ms() + stuck_timeout_ms());
    } else {
        end(run, ENDING_WALLTIME, run->kill_delay_ms + early_term_ms(run));
    }
}

static int64_t next_measure_ms(const struct run *run)
{
    bool is_needed = run->memory_limit_kb || proctrack_kernel_counts_memory();
    int64_t pause_ms = (is_needed ? MEASURE_MS_MIN : UNLIMITED_MEASURE_MS_MIN) +
                       wall_ms(run) / MEASURE_SHARE_OF_AGE;
    return now_ms() + MIN(pause_ms, MEASURE_MS_MAX);
}

static void measure_if_due(struct run *run)
{
    if (now_ms() < run->measure_at_ms)
        return;
    notice_measure(&run->measured, wall_ms(run), now_ms() - run->measured_ms);
    run->measured_ms = now_ms();
    run->measure_at_ms = next_measure_ms(run);
    announce_if_prepared(run);
    if (run->memory_limit_kb && run->measured.memory_kb > run->memory_limit_kb)
        end(run, ENDING_MEMORY, 0);
}

/* The kernel has killed the rest too, but a run that waits for tasks would go on. */
static void end_if_oom_killed(struct run *run)
{
    if (!run->ending && proctrack_oom_kill())
        end(run, ENDING_MEMORY, 0);
}

/* Nothing tells of the end of an ssh session, so an ending run looks for that. */
static int64_t next_check_ms(const struct run *run)
{
    const int64_t times_ms[] = {deadline_ms(run),   lease_deadline_ms(run),
                                run->measure_at_ms, run->unattended_at_ms,
                                run->suspend_at_ms, reaches_at_ms(run, run->soft_limit_ms),
                                warning_at_ms(run), run->steps_notice_at_ms};
    int64_t next_ms = run->ending ? now_ms() + KILL_REPEAT_MS : NEVER_MS;
    for (size_t i = 0; i < sizeof times_ms / sizeof *times_ms; i++)
        next_ms = MIN(next_ms, times_ms[i]);
    return next_ms;
}

static bool give_up_if_stuck(struct run *run)
{
    if (now_ms() < run->stuck_at_ms)
        return false;
    stuck_report("its processes");
    if (run->script_pid)
        run->wait_status = SIGKILL;
    return true;
}

static void supervise(struct run *run, int signal_fd)
{
    do {
        struct pollfd sources[] = {{CONTROL_FD, POLLIN},
                                   {signal_fd, POLLIN},
                                   {takes_streams(run) ? run->task_socket_fd : -1, POLLIN},
                                   {steps_fd(), POLLIN}};
        int64_t wait_ms = next_check_ms(run) - now_ms();
        poll(sources, 4, wait_ms < 0 ? 0 : wait_ms > INT_MAX ? INT_MAX : (int)wait_ms);
        obey_signals(run, signal_fd);
        if (!reap(run))
            return;
        obey_controls(run);
        follow_lease(run);
        measure_if_due(run);
        end_if_oom_killed(run);
        end_if_unattended(run);
        suspend_if_due(run);
        warn_if_due(run);
        signal_soft_limit_if_due(run);
        meet_deadline(run);
        keep_step_records(run);
        follow_hold(run);
        take_streams(run);
    } while (reap(run) && !give_up_if_stuck(run));
}

static void describe_lack_of_memory(const struct run *run, struct result *result)
{
    if (proctrack_oom_kill() != OOM_NODE_RAN_OUT)
        result_set(result, RUN_OVER_MEMORY, "it used more than its %s MB of memory on a node",
                   field_text(run->spec, FIELD_MEMORY_MB));
    else if (field_number(run->spec, FIELD_MEMORY_MB))
        result_set(result, RUN_LOST, "its node ran out of memory, though it kept within its own");
    else
        result_set(result, RUN_OVER_MEMORY, "its node ran out of memory, and it had reserved none");
}

/* `result` already holds the failure, if the script never began. */
static void describe_end(const struct run *run, struct result *result)
{
    uint64_t kernels_peak_kb = proctrack_memory_peak_kb();
    result->memory_peak_kb = MAX(run->measured.memory_peak_kb, kernels_peak_kb);
    result->wall_ms = wall_ms(run);
    result->stopped = run->ending == ENDING_STOPPED;

    if (result->exit_status)
        return;
    int status = exit_status_of(run->wait_status);
    if (run->ending == ENDING_WALLTIME && run->was_frozen)
        result_set(result, RUN_LOST,
                   "it ran out of walltime after it was frozen, while its node was cut off");
    else if (run->ending == ENDING_WALLTIME)
        result_set(result, RUN_OVER_WALLTIME, "it ran past its walltime");
    else if (run->ending == ENDING_UNATTENDED)
        result_set(result, RUN_NOT_STARTED, "its owner did not come to it within a minute");
    else if (run->ending == ENDING_ABANDONED)
        result_set(result, RUN_LOST, "its node was shut down, or its supervisor was killed");
    else if (run->ending == ENDING_MEMORY || proctrack_oom_kill())
        describe_lack_of_memory(run, result);
    else if (!result->stopped && status < RUN_SIGNALLED &&
             login_is_unfinished(run->context->temporary))
        result_set(result, RUN_NOT_STARTED, PROFILE_EXITED_NOTE ", with status %d", status);
    else if (run->passed_soft_limit && status == RUN_SIGNALLED + SIGUSR1)
        result_set(result, status, "it did not catch the SIGUSR1 at its soft walltime, s_rt");
    else
        result->exit_status = status;
}

/* NULL for a script that ended by itself. */
static const char *reason_for_end(const struct run *run, const struct result *result)
{
    static const char *const stops[] = {
        [STOP_CANCELLED] = "it was cancelled",
        [STOP_PREEMPTED] = "it was preempted",
        [STOP_NODE_LOST] = "one of its nodes was lost",
        [STOP_RERUN] = "it was stopped to be run again",
        [STOP_SISTER_MEMORY] = "it used more than its memory on one of its other nodes",
        [STOP_SISTER_FAILED] = "it failed on one of its other nodes",
    };
    if (role_of(run->spec) != RUNS_SCRIPT || !run->prepared)
        return NULL;
    if (*result->note)
        return result->note;
    return result->stopped && run->stop_reason < sizeof stops / sizeof *stops
               ? stops[run->stop_reason]
               : NULL;
}

/* A file system that hangs must not keep the run from ending. */
static void tell_owner(const struct run_spec *spec, const char *reason, int exit_status)
{
    pid_t pid = fork();
    if (pid == 0)
        script_add_reason(spec, reason, exit_status);
    if (pid > 0)
        stuck_await(pid, MIN(REASON_WAIT_MS, stuck_timeout_ms()), "the writing of its error file");
}

const sigset_t *run_signals(void)
{
    static sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, PREPARED_SIGNAL);
    sigaddset(&signals, FORWARD_SIGNAL); /* So that it is blocked from a task's first moment. */
    return &signals;
}

bool is_request_to_end(int signal_number)
{
    return signal_number == SIGTERM || signal_number == SIGINT || signal_number == SIGHUP;
}

/* A prologue is the node's and not the job's, so a child that runs one enters the cgroup after it.
 */
static pid_t fork_script(const struct run_context *context)
{
    return *field_text(context->spec, FIELD_PROLOGUE) ? fork()
                                                      : cgroup_fork_step(context, "script");
}

void run_supervise(const struct run_context *context, struct result *result)
{
    const struct run_spec *spec = context->spec;
    struct run run = {
        .spec = spec,
        .context = context,
        .limit_ms = field_ms(spec, FIELD_LIMIT_S),
        .soft_limit_ms = field_ms(spec, FIELD_SOFT_LIMIT_S),
        .notifies = *field_text(spec, FIELD_NOTIFY),
        .suspend_at_ms = NEVER_MS,
        .kill_delay_ms = field_ms(spec, FIELD_KILL_DELAY_S),
        .memory_limit_kb =
            proctrack_kernel_counts_memory() ? 0 : field_number(spec, FIELD_MEMORY_MB) << 10,
        .resumed_ms = now_ms(),
        .awaits_tasks = role_of(spec) != RUNS_SCRIPT,
        .task_socket_fd = role_of(spec) == RUNS_SCRIPT ? -1 : task_socket_open(context->name),
        .unattended_at_ms = role_of(spec) == RUNS_SESSION ? now_ms() + SESSION_WAIT_MS : NEVER_MS,
        .measured_ms = now_ms(),
        .steps_notice_at_ms = NEVER_MS,
        .kill_at_ms = NEVER_MS,
        .stuck_at_ms = NEVER_MS,
        .lease_ends_ms = NEVER_MS,
    };
    run.measure_at_ms = next_measure_ms(&run);
    int signal_fd = signalfd(-1, run_signals(), SFD_NONBLOCK | SFD_CLOEXEC);
    if (signal_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        (run.script_pid = fork_script(context)) < 0) {
        result_set(result, RUN_RETRY_START, "cannot start a process: %m");
        return;
    }
    if (run.script_pid == 0)
        script_become(context, result);
    supervise(&run, signal_fd);
    steps_take_records(context);
    bool child_gave_reason = result->exit_status;
    describe_end(&run, result);
    const char *reason = child_gave_reason ? NULL : reason_for_end(&run, result);
    if (reason && !*result->node_fault)
        tell_owner(spec, reason, result->exit_status);
}
