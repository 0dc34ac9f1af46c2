/* A step, as its process on one node sees it. */
#pragma once

#include "cmd/waka-step/mpi.h"
#include "proto/arena.h"
#include "step.pb-c.h"

struct step_layout {
    const Waka__StepSetup *setup;
    const Waka__StepLaunch *launch;
    const Waka__StepShape *shape;
    const Waka__StepCommand *command;
    const Waka__StepPart *part; /* This node's. NULL at a top that has no tasks. */
    const char *node_name;
    struct mpi_step ranks; /* Without its functions. */
};

struct step_layout layout_of(struct arena *arena, const Waka__StepSetup *setup,
                             const Waka__StepLaunch *launch);
