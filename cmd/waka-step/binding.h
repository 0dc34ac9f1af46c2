/* Which of the run's hardware threads each task is bound to. */
#pragma once

#include <sched.h>

#include "cmd/waka-step/layout.h"
#include "cmd/waka-supervisor/protocol.h"

struct thread_set {
    cpu_set_t sets[PROCESSOR_SETS];
};

/* In the server, before each fork, since a run that resumes may have been moved. */
void binding_survey(const Waka__StepSetup *setup);

/* Of the node's task with that place. It is empty where the run is not bound. */
struct thread_set binding_of_task(const struct step_layout *layout, unsigned place);

/* As `0-3,8`, to be freed. */
char *binding_text(const struct thread_set *threads);
