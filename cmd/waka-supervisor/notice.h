/* Telling the agent how a run is doing: see struct notice. */
#pragma once

#include "cmd/waka-supervisor/protocol.h"

/* Brings `notice` up to date. It was last measured `since_ms` ago, or the run began then. */
void notice_measure(struct notice *notice, int64_t wall_ms, int64_t since_ms);

/* Fills in the job and the attempt from `run_name`. It never waits. */
void notice_send(const char *run_name, struct notice notice);
