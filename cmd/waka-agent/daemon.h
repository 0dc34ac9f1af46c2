/* The agent as a process: its core, joined to real sockets, a disk and supervisors. `directory`
 * holds agent.conf and the host's credentials. */
#pragma once

#include "proto/error.h"

/* Serves until SIGTERM or SIGINT, and leaves the jobs running. */
bool daemon_run(const char *directory, bool submit_only, GError **error);
