/* Says whom the kernel kills when the node runs out of memory: first a job that reserved none, then
 * one that did. Supervisors come last, with the protection of the agent's unit. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stages/stage.h"

/* 1000 adds all of the memory to a process's score. Without root it fails only where the score is
 * higher already. */
static bool set_score(const struct run_context *run, struct result *result)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        dprintf(fd, "%d", field_number(run->spec, FIELD_MEMORY_MB) ? 0 : 1000);
        close(fd);
    }
    return true;
}

const struct stage oom_stage = {.enter = set_score};
