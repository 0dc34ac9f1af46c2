/* The agent as a process: its core, joined to real sockets, a disk and supervisors. `directory`
 * holds agent.conf and the host's credentials. */
#pragma once

#include "proto/error.h"

enum agent_role {
    AGENT_SERVES_NODE,
    AGENT_SUBMITS_ONLY,
    /* It reports the results in the spool, takes the node offline until the next agent, and ends.
     */
    AGENT_REPORTS_ONLY,
};

/* Serves until SIGTERM or SIGINT, and leaves the jobs running. */
bool daemon_run(const char *directory, enum agent_role role, GError **error);
