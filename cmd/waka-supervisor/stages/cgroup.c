/* The run's cgroup, with which the kernel holds it to its processors, memory, number of processes
 * and devices, and counts what it uses. Each of its steps has a cgroup inside that:
 *
 *     jobs-n1/             the agent's (cmd/waka-agent/containment.c)
 *         12.1/            job 12's first attempt, with the limits
 *             script-501   steps, named by their kind and their first process
 *             task-560
 *             ssh-602
 *
 * A limit whose controller is missing is left out; the agent has reported that. */
#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/cgroup_files.h"
#include "cmd/waka-supervisor/device_filter.h"
#include "cmd/waka-supervisor/proctrack.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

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

/* The kernel adds what an ended step used to the run's. Another process may be removing ended steps
 * just as this one is made, so that is tried again. */
static bool enter_step(const struct run_context *run, struct result *result)
{
    if (!*run->cgroup)
        return true;
    cgroup_each_child(run->cgroup, remove_if_empty, NULL);
    char step[PATH_MAX + NAME_MAX];
    snprintf(step, sizeof step, "%s/%s-%d", run->cgroup, run->step_kind, getpid());
    while (mkdir(step, 0755) == 0) {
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

/* The kernel's peak includes cached files, which are no part of what the job needs. */
static void count_usage(const struct run_context *run, struct result *result)
{
    if (!*run->cgroup)
        return;
    result->cpu_ms = cgroup_number(run->cgroup, "cpu.stat", "usage_usec") / 1000;
    uint64_t peak_kb = cgroup_number(run->cgroup, "memory.peak", "") >> 10;
    uint64_t cache_kb = MIN(proctrack_cache_kb(), peak_kb);
    result->memory_peak_kb = MAX(result->memory_peak_kb, peak_kb - cache_kb);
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
