/* Binds each process of the run to the processors that the agent chose for it. */
#include <sched.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

static bool bind_to_processors(const struct run_context *run, struct result *result)
{
    char *numbers = field_text(run->spec, FIELD_PROCESSORS);
    if (!*numbers)
        return true;
    cpu_set_t sets[PROCESSOR_SETS] = {0};
    while (*numbers) {
        unsigned long processor = strtoul(numbers + (*numbers == ','), &numbers, 10);
        CPU_SET_S(processor, sizeof sets, sets);
    }
    return sched_setaffinity(0, sizeof sets, sets) == 0 ||
           result_fail(result, RUN_RETRY_START, "cannot bind the job: %m");
}

const struct stage affinity_stage = {.enter = bind_to_processors};
