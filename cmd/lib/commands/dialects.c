/* Every dialect. Apart from tables.c, since qsub has all of these and only some of the commands. */
#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/commands/maui/dialect.h"
#include "cmd/lib/commands/native/dialect/dialect.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/commands/tables.h"
#include "cmd/lib/commands/torque/dialect.h"

const struct dialect *const all_dialects[] = {
    &torque_dialect, &gridengine_dialect, &moab_dialect, &slurm_dialect, &native_dialect, NULL,
};
