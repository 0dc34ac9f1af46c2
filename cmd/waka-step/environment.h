/* A task's variables: those of its srun, then those of its node, of its step, and its own. The
 * server's environment is the job's on this node, and is where the second come from. */
#pragma once

#include "cmd/waka-step/layout.h"

/* A copy of the command, without the variables that are true only where its srun is. */
Waka__StepCommand *environment_for_any_node(struct arena *arena, const Waka__StepCommand *command);

/* The variables that describe the job, wherever one is. */
ProtobufCBinaryData environment_of_job(struct arena *arena);

/* Each is to be freed with g_strfreev(). The second adds to the first's, for the node's task with
 * that place. */
char **environment_of_step(const struct step_layout *layout);
char **environment_of_task(const struct step_layout *layout, char **of_step, unsigned place);
