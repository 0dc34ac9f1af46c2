/* Reads the records of a run's steps, which its supervisor keeps in the spool. */
#pragma once

#include "cmd/waka-agent/spool.h"

/* As `agent_io.read_steps`. Of a step that begins and ends within a batch, only the end is added.
 */
bool step_file_read(const struct spool *spool, struct run_id run, uint64_t *offset,
                    struct arena *arena, Waka__ReportRuns *reports);
