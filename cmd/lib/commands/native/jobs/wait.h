/* Waiting for a job to end. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Returns the job once it has ended. */
const Waka__Job *wait_for_job(struct cli *cli, uint64_t id, bool cancels_if_interrupted,
                              GError **error);
void wait_report_if_failed(struct cli *cli, const Waka__Job *job);
