/* Which of a job's processors, memory and GPUs its steps hold, and where another step fits. */
#pragma once

#include "proto/arena.h"
#include "proto/error.h"
#include "step.pb-c.h"

enum {
    STEP_TASKS_PER_NODE_MAX = 4096
};

struct ledger;

/* It borrows `setup`, and lives in `arena`. */
struct ledger *ledger_new(struct arena *arena, const Waka__StepSetup *setup);

/* Fails if the job could never hold such a step. Otherwise it settles what `shape` leaves open, so
 * that the step has as many nodes and tasks whichever other steps are running. */
bool ledger_admit(const struct ledger *ledger, Waka__StepShape *shape, GError **error);

/* For a shape that was admitted. Gives `launch` its parts, which are held until they are released;
 * or returns false, because other steps are in the way. */
bool ledger_take(struct ledger *ledger, const Waka__StepShape *shape, struct arena *arena,
                 Waka__StepLaunch *launch);
void ledger_release(struct ledger *ledger, const Waka__StepShape *shape,
                    const Waka__StepLaunch *launch);
