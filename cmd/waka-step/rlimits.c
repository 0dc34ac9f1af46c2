#include "cmd/waka-step/rlimits.h"

#include <sys/param.h>
#include <sys/resource.h>

static struct rlimit jobs_files;

void rlimits_raise_own(void)
{
    getrlimit(RLIMIT_NOFILE, &jobs_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){jobs_files.rlim_max, jobs_files.rlim_max});
}

void rlimits_set_for_task(const Waka__StepCommand *command)
{
    setrlimit(RLIMIT_NOFILE, &jobs_files);
    for (size_t i = 0; i < command->n_soft_limits; i++) {
        const Waka__StepCommand__Limit *asked = command->soft_limits[i];
        struct rlimit limit;
        if (getrlimit(asked->resource, &limit) != 0)
            continue;
        limit.rlim_cur = MIN(asked->value, limit.rlim_max);
        setrlimit(asked->resource, &limit);
    }
}
