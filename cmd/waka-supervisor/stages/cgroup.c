/* The run's cgroup, with which the kernel enforces its memory limit. Where the agent has none to
 * give, run.c measures the memory instead. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

static int open_control(const struct run_context *run, const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", run->cgroup, name);
    return open(path, flags | O_CLOEXEC);
}

static bool set_control(const struct run_context *run, const char *name, const char *value)
{
    int fd = open_control(run, name, O_WRONLY);
    if (fd < 0)
        return false;
    bool written = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return written;
}

static bool make_cgroup(struct run_context *run, struct result *result)
{
    const char *parent = field_text(run->spec, FIELD_CGROUP);
    if (!*parent)
        return true;
    char limit[32];
    snprintf(limit, sizeof limit, "%sM", field_text(run->spec, FIELD_MEMORY_MB));
    snprintf(run->cgroup, sizeof run->cgroup, "%s/%s", parent, run->name);
    if (mkdir(run->cgroup, 0755) != 0 || !set_control(run, "memory.max", limit) ||
        !set_control(run, "memory.oom.group", "1"))
        return result_fail(result, RUN_RETRY_START, "cannot set up %s: %m", run->cgroup);
    set_control(run, "memory.swap.max", "0"); /* Absent from a kernel without swap. */
    return true;
}

static bool enter_cgroup(const struct run_context *run, struct result *result)
{
    return !*run->cgroup || set_control(run, "cgroup.procs", "0") ||
           result_fail(result, RUN_RETRY_START, "cannot enter its cgroup: %m");
}

bool cgroup_ran_out(const struct run_context *run)
{
    char events[512] = "";
    int fd = *run->cgroup ? open_control(run, "memory.events", O_RDONLY) : -1;
    if (fd < 0)
        return false;
    bool known = read(fd, events, sizeof events - 1) > 0;
    close(fd);
    return known && strstr(events, "\noom_kill ") && !strstr(events, "\noom_kill 0");
}

static void remove_cgroup(const struct run_context *run)
{
    if (*run->cgroup)
        rmdir(run->cgroup);
}

const struct stage cgroup_stage = {
    .make = make_cgroup, .enter = enter_cgroup, .remove = remove_cgroup};
