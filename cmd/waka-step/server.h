/* Takes the streams that the supervisor passes on, and forks a process for each step. */
#pragma once

#include "step.pb-c.h"

/* Returns when the run is ending and its steps here have ended. */
void server_run(const Waka__StepSetup *setup, uint32_t next_number);
