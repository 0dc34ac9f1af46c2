/* Where tasks look for their PMIx server.
 *
 * Loading and starting libpmix takes many times as long as a whole short step, so it is left until
 * a task connects. libpmix listens only on a socket of its own making, and tasks need an address
 * before then. So they get that of this listener, which relays each connection. */
#pragma once

#include "cmd/waka-step/mpi.h"

bool pmix_listener_open(const struct mpi_step *step, GError **error);

/* Sets what PMIx_server_setup_fork() would. */
void pmix_listener_tell_task(unsigned rank, char ***environment);
