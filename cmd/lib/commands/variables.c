/* Every dialect's table of variables. Apart from dialects.c, since the agent has only these. */
#include "cmd/lib/variables/job_variables.h"

extern const struct job_variables torque_variables, moab_variables, gridengine_variables;

const struct job_variables *const job_variable_tables[] = {
    [WAKA__LAUNCH__DIALECT__DIALECT_TORQUE] = &torque_variables,
    [WAKA__LAUNCH__DIALECT__DIALECT_MOAB] = &moab_variables,
    [WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE] = &gridengine_variables,
    NULL,
};
