/* The topics of mdiag and diagnose that are plain tables. Private to this folder. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* A table that --json prints as a list of objects, whose keys are its headings in small letters.
 * A column that is aligned right holds whole numbers. */
struct report *report_new(struct cli *cli, const char *headings);
/* Fills the next cell. An empty one is shown as `-`, so that awk finds every column. */
void report_cell(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
void report_print(struct report *report);

/* `[a][b]`, of a list that ends with NULL or is NULL. */
const char *bracketed(struct cli *cli, const char *const *names);

command_runner diagnose_nodes, diagnose_partitions, diagnose_jobs, diagnose_priorities;
command_runner diagnose_credentials;
