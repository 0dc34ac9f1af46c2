/* The names of the files that a step's tasks read and write. */
#pragma once

#include <stdbool.h>

#include "step.pb-c.h"

/* Whose file it is. Only `step` matters to a pattern that is not step_path_is_for_nodes(). */
struct step_path_place {
    uint32_t step, rank, node;
    const char *node_name;
};

/* Whether it has %t, %n or %N, and so is opened on each task's node. */
bool step_path_is_for_nodes(const char *pattern);

/* An absolute path, to be freed. %s is the step, %t the rank, %n and %N the node's number and name,
 * and %J is %j.%s; the command has the other letters. `%4t` pads a number with zeros. */
char *step_path(const Waka__StepCommand *command, const char *pattern,
                struct step_path_place place);
