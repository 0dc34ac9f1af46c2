/* Grid Engine's qsub, as a command of its own. Torque's reads Grid Engine's jobs too, but replies
 * as Torque does. */
#include "cmd/lib/commands/gridengine/commands.h"
#include "cmd/lib/commands/gridengine/dialect.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/submit.h"

const struct command gridengine_qsub_commands[] = {
    {"waka gridengine qsub", "[SCRIPT [ARGUMENT...]]", "Grid Engine's qsub",
     "The script is the operand or standard input, and is copied at once. Options are read from\n"
     ".sge_request, then from its #$ lines, then from the command line.",
     "waka gridengine qsub -cwd -pe smp 4 -l h_rt=2:00:00,h_vmem=2G job.sh",
     (const struct option_spec[]){GRIDENGINE_WORD("help"), {0}}, COMMAND_RUNS_OPERANDS, run_submit,
     &gridengine_dialect, submit_options},
    {0},
};
