/* What squeue, sinfo, scancel and scontrol share in reading their options and reporting failure. */
#pragma once

#include "cmd/lib/commands/slurm/text/columns.h"

/* The items between commas, ending with NULL. NULL itself only if `text` is. */
char **slurm_list(struct cli *cli, const char *text);

/* A table of them ends with a row of zeros. */
struct slurm_variable {
    const char *name, *option;
};

/* The arguments, after the options for which those variables stand where they are set. An
 * option with `same_as` is replaced by the one that it names. */
const struct arguments *slurm_with_variables(struct cli *cli, const struct arguments *arguments,
                                             const struct slurm_variable *variables);

/* Refuses -M, or SLURM_CLUSTERS, unless it names this cluster or `all`. `is_named` may be NULL. */
bool slurm_check_cluster(struct cli *cli, const struct arguments *arguments, bool *is_named,
                         GError **error);

/* Whether the cluster could not be asked, so that the same request may succeed later. */
bool slurm_is_unreachable(const GError *error);

/* Prints a line to standard error with nothing before it, as programs match these whole, and makes
 * the command fail. */
void slurm_report(struct cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Always false. If the cluster was unreachable, it first prints the line on which programs ask
 * again: `slurm_load_jobs error: Unable to contact...`, where `what` is `jobs`. */
bool slurm_fail_loading(struct cli *cli, const char *what, GError **error);

/* Calls `show` once or, with --iterate, until it fails or the output is closed. */
bool slurm_iterate(struct cli *cli, const struct arguments *arguments, command_runner *show,
                   GError **error);

/* Gives `table` the first there is of: -o or -O; `implied`, by another option; the variables such
 * as SQUEUE_FORMAT and SQUEUE_FORMAT2, for the `prefix` SQUEUE; and `usual`. */
bool slurm_choose_format(struct cli *cli, const struct arguments *arguments,
                         struct slurm_table *table, const char *implied, const char *prefix,
                         const char *usual, GError **error);

/* Prints the table, after the lines that the options ask for: the time, the cluster, the headings.
 */
void slurm_print_listing(struct cli *cli, const struct arguments *arguments,
                         struct slurm_table *table, const struct slurm_calendar *calendar,
                         bool names_cluster);

/* clang-format off */
#define SLURM_CLUSTERS_OPTION {'M', "clusters", "NAME", "this cluster's name, or all"}
#define SLURM_ITERATE_OPTION {'i', "iterate", "SECONDS", "show it again and again"}
/* They choose among the clusters of a federation, and among hidden partitions. There are none. */
#define SLURM_SCOPE_OPTIONS {'a', "all"}, {0, "hide"}, {0, "local"}, {0, "federation"}
#define SLURM_DUMP_OPTIONS                                                                         \
    {0, "json", .lacking = "dump in Slurm's schema; `waka jobs` and `waka nodes` take --json"},    \
    {0, "yaml", .lacking = "YAML output"}
/* clang-format on */
