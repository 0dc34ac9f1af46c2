/* Grants a job's owner the streams of its steps, without the leader, if the job runs on this node.
 *
 * A stream to this node is the user's own socket, which goes to the run's supervisor. So it needs
 * no TLS, and outlasts the agent. */
#pragma once

#include "cmd/waka-agent/supervisors.h"
#include "proto/link/link.h"

struct step_passages {
    const struct spool *spool;
    struct supervisors *supervisors;
    const struct credentials *credentials;
};

/* Returns whether it has answered the request, which came by the Unix socket. */
bool step_passages_grant(const struct step_passages *passages, struct link *link,
                         const Waka__Request *request);
