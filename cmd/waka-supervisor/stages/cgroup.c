/* The run's cgroup, with which the kernel holds it to its processors, memory, number of processes
 * and devices, and counts what it uses. Each of its steps has a cgroup inside that:
 *
 *     jobs-n1/             the agent's (cmd/waka-agent/containment.c)
 *         12.1/            job 12's first attempt, with the limits
 *             script-1     steps, named by their kind
 *             task-2
 *             ssh-602
 *
 * A limit whose controller is missing is left out; the agent has reported that. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/waka-supervisor/cgroup_files.h"
#include "cmd/waka-supervisor/device_filter.h"
#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

enum {
    STEP_PATH_MAX = PATH_MAX + NAME_MAX
};

static bool was_born_in_step; /* This process. */

static bool set_limit(const struct run_context *run, const char *file, const char *value,
                      struct result *result)
{
    return !*value || cgroup_write(run->cgroup, file, "%s", value) || errno == ENOENT ||
           result_fail(result, RUN_RETRY_START, "cannot set %s/%s: %m", run->cgroup, file);
}

/* What is reserved includes swap and files in memory. A job that loses one process for want of
 * memory loses them all, so that it does not go on with a part missing. */
static bool limit_memory(const struct run_context *run, struct result *result)
{
    char limit[32] = "";
    if (field_number(run->spec, FIELD_MEMORY_MB))
        snprintf(limit, sizeof limit, "%sM", field_text(run->spec, FIELD_MEMORY_MB));
    return set_limit(run, "memory.max", limit, result) &&
           set_limit(run, "memory.swap.max", *limit ? "0" : "", result) &&
           set_limit(run, "memory.oom.group", "1", result);
}

static bool close_devices(const struct run_context *run, struct result *result)
{
    const char *paths = field_text(run->spec, FIELD_CLOSED_DEVICES);
    return !*paths || device_filter_attach(run->cgroup, paths) ||
           result_fail(result, RUN_RETRY_START, "cannot close other jobs' devices: %m");
}

static bool make_cgroup(struct run_context *run, struct result *result)
{
    const char *parent = field_text(run->spec, FIELD_CGROUP);
    if (!*parent)
        return true;
    snprintf(run->cgroup, sizeof run->cgroup, "%s/%s", parent, run->name);
    if (mkdir(run->cgroup, 0755) != 0)
        return result_fail(result, RUN_RETRY_START, "cannot make %s: %m", run->cgroup);
    proctrack_use_cgroup(run->cgroup);
    return limit_memory(run, result) &&
           set_limit(run, "cpuset.cpus", field_text(run->spec, FIELD_PROCESSORS), result) &&
           set_limit(run, "pids.max", field_text(run->spec, FIELD_PROCESSES_MAX), result) &&
           close_devices(run, result);
}

static void remove_if_empty(const char *step, void *unused)
{
    rmdir(step);
}

/* Those that have ended go first. The kernel adds what they used to the run's. */
static bool make_step(const struct run_context *run, const char *kind, int number,
                      char step[STEP_PATH_MAX])
{
    cgroup_each_child(run->cgroup, remove_if_empty, NULL);
    snprintf(step, STEP_PATH_MAX, "%s/%s-%d", run->cgroup, kind, number);
    return mkdir(step, 0755) == 0 || errno == EEXIST;
}

/* Moving a process to a cgroup waits for every processor to pass through the scheduler, which takes
 * longer than all the rest of a job's start. Being born there does not. */
pid_t cgroup_fork_step(const struct run_context *run, const char *kind)
{
    static int steps;
    char step[STEP_PATH_MAX];
    int fd = *run->cgroup && make_step(run, kind, ++steps, step)
                 ? open(step, O_PATH | O_DIRECTORY | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return fork();
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = fd};
    pid_t pid = (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    close(fd);
    was_born_in_step = pid == 0;
    return pid < 0 ? fork() : pid; /* As before Linux 5.7. */
}

/* Another process may remove the step while it is empty, and it is then made again. */
static bool enter_step(const struct run_context *run, struct result *result)
{
    if (!*run->cgroup || was_born_in_step)
        return true;
    char step[STEP_PATH_MAX];
    while (make_step(run, run->step_kind, getpid(), step)) {
        if (cgroup_write(step, "cgroup.procs", "0"))
            return true;
        if (errno != ENOENT && errno != ENODEV)
            break;
    }
    return result_fail(result, RUN_RETRY_START, "cannot enter its cgroup: %m");
}

static void move_cgroup(const struct run_context *run)
{
    if (*run->cgroup)
        cgroup_write(run->cgroup, "cpuset.cpus", "%s", field_text(run->spec, FIELD_PROCESSORS));
}

static void count_usage(const struct run_context *run, struct result *result)
{
    if (*run->cgroup)
        result->cpu_ms = proctrack_cpu_ms();
}

/* The agent clears up after whatever has entered since the run's processes were ended. */
static void remove_cgroup(const struct run_context *run)
{
    if (*run->cgroup)
        cgroup_remove(run->cgroup);
}

const struct stage cgroup_stage = {.make = make_cgroup,
                                   .enter = enter_step,
                                   .move = move_cgroup,
                                   .finish = count_usage,
                                   .remove = remove_cgroup};
