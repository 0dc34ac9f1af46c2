#include "cmd/waka-supervisor/confinement.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/hooks.h"
#include "proto/base/exit_status.h"

static int open_control(const struct confinement *confinement, const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", confinement->cgroup, name);
    return open(path, flags | O_CLOEXEC);
}

static bool set_control(const struct confinement *confinement, const char *name, const char *value)
{
    int fd = open_control(confinement, name, O_WRONLY);
    if (fd < 0)
        return false;
    bool written = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return written;
}

static bool make_cgroup(struct confinement *confinement, const struct run_spec *spec,
                        const char *run_name)
{
    char limit[32];
    snprintf(limit, sizeof limit, "%sM", field_text(spec, FIELD_MEMORY_MB));
    snprintf(confinement->cgroup, sizeof confinement->cgroup, "%s/%s",
             field_text(spec, FIELD_CGROUP), run_name);
    if (mkdir(confinement->cgroup, 0755) != 0)
        return false;
    set_control(confinement, "memory.swap.max", "0"); /* Absent from a kernel without swap. */
    return set_control(confinement, "memory.max", limit) &&
           set_control(confinement, "memory.oom.group", "1");
}

bool confinement_make(struct confinement *confinement, const struct run_spec *spec,
                      const char *run_name, struct result *result)
{
    const char *scratch = field_text(spec, FIELD_SCRATCH);
    snprintf(confinement->temporary, sizeof confinement->temporary, "%s/waka-%s-XXXXXX", scratch,
             run_name);
    if (!mkdtemp(confinement->temporary)) {
        *confinement->temporary = '\0';
        result_set(result, RUN_RETRY_START, "cannot make a directory in %s: %m", scratch);
    } else if (*field_text(spec, FIELD_CGROUP) && !make_cgroup(confinement, spec, run_name)) {
        result_set(result, RUN_RETRY_START, "cannot set up %s: %m", confinement->cgroup);
    }
    return !result->exit_status;
}

static bool bind_to(char *numbers)
{
    cpu_set_t sets[PROCESSOR_SETS] = {0};
    while (*numbers) {
        unsigned long processor = strtoul(numbers + (*numbers == ','), &numbers, 10);
        CPU_SET_S(processor, sizeof sets, sets);
    }
    return sched_setaffinity(0, sizeof sets, sets) == 0;
}

bool confinement_enter(const struct confinement *confinement, const struct run_spec *spec)
{
    char *processors = field_text(spec, FIELD_PROCESSORS);
    return (!*confinement->cgroup || set_control(confinement, "cgroup.procs", "0")) &&
           (!*processors || bind_to(processors));
}

bool confinement_ran_out(const struct confinement *confinement)
{
    char events[512] = "";
    int fd = *confinement->cgroup ? open_control(confinement, "memory.events", O_RDONLY) : -1;
    if (fd < 0)
        return false;
    bool known = read(fd, events, sizeof events - 1) > 0;
    close(fd);
    return known && strstr(events, "\noom_kill ") && !strstr(events, "\noom_kill 0");
}

void confinement_remove(const struct confinement *confinement)
{
    if (*confinement->cgroup)
        rmdir(confinement->cgroup);
    /* The owner can change the tree meanwhile, and rm is not misled by that. */
    if (*confinement->temporary && rmdir(confinement->temporary) != 0)
        hook_run(
            (const char *[]){"/bin/rm", "-rf", "--one-file-system", confinement->temporary, NULL});
}
