/* Telling the agent how a run is doing: see struct notice. */
#pragma once

#include "cmd/waka-supervisor/protocol.h"

/* Fills in the job and the attempt from `run_name`. It never waits. */
void notice_send(const char *run_name, struct notice notice);
