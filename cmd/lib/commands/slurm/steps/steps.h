/* srun and salloc. Both read a job with sbatch's options, and srun reads a step with its own. */
#pragma once

#include "cmd/lib/commands/native/tasks/step.h"
#include "cmd/lib/submit/dialect.h"

/* options.c */
extern const struct dialect srun_dialect, salloc_dialect;

/* The value of one of srun's own options, or else of the variable that stands for it; or NULL. */
const char *srun_option(const struct cli *cli, const struct arguments *arguments, const char *name);
/* Whether it is given, and not as 0. */
bool srun_flag(const struct cli *cli, const struct arguments *arguments, const char *name);

/* How long --immediate lets a job or a step wait. 0: for ever. */
bool read_immediate(const struct arguments *arguments, int64_t *patience_ms, GError **error);

/* step_shape.c. The options have been applied to `submission`. `cli` has the job's variables. */
Waka__StepShape *step_shape_read(struct submission *submission, const struct arguments *arguments,
                                 bool has_own_job, GError **error);

/* step_command.c. The first needs no job; the second adds what comes from the job's variables. */
bool step_command_read(struct cli *cli, const struct arguments *arguments, struct step_call *call,
                       GError **error);
void step_command_finish(struct submission *submission, const struct arguments *arguments,
                         const char *job_label, Waka__StepCommand *command);

/* step_binding.c */
bool step_binding_read(struct cli *cli, const struct arguments *arguments,
                       Waka__StepCommand *command, GError **error);

/* step_programs.c: the file of --multi-prog. */
bool step_programs_read(struct cli *cli, const struct arguments *arguments,
                        Waka__StepCommand *command, GError **error);

command_runner run_srun, run_salloc;
