/* Altering jobs: what `waka alter`, qalter and `mjobctl -m` share. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* A command's `make_options`: those of its dialect that can alter a job, then its own. */
const struct option_spec *alter_options(const struct cli *cli, const struct command *command);

/* Returns the job as it was asked to be, or NULL. */
const Waka__JobSpec *alter_job(struct cli *cli, uint64_t id, const struct arguments *arguments,
                               GError **error);

/* -t chooses members, unless it is a limit. These are the options that change a job, and the
 * arguments that choose the jobs. */
struct arguments alter_changes(struct cli *cli, const struct arguments *arguments);
struct arguments alter_choosing_options(const struct arguments *arguments);

/* clang-format off */
#define ALTER_FORCE_OPTION {0, "force", NULL, "overrule limits, reservations and rules (ADMIN2)"}
/* clang-format on */
#define ALTER_DETAILS                                                                              \
    "Once a job has started, only its name, comment, mail, -r and walltime can change, and more\n" \
    "walltime needs ADMIN2. -W depend replaces all its dependencies. A change to an array "        \
    "applies\n"                                                                                    \
    "to the members that have not started; 7[4], 7[1-4] and -t 1-4 choose some."
