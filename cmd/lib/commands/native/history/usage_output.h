/* Prints the lines of `waka usage`. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/commands/native/history/usage_report.h"

void usage_output_table(struct cli *cli, const struct usage_report *report);
void usage_output_json(struct cli *cli, const struct usage_report *report);
void usage_output_csv(struct cli *cli, const struct usage_report *report);
