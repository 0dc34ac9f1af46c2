/* Starts libpmix's server in this process, and tells it about the step. */
#pragma once

#include <netinet/in.h>

#include "cmd/waka-step/mpi.h"
#include "cmd/waka-step/mpi/pmix_library.h"

/* With the node's number, this is the server's name to its tasks. */
#define WAKA_PMIX_SERVER_NAME "waka-step"

/* The step's namespace holds its secret, since the server believes whatever user a client names. */
pmix_proc_t step_proc(const struct mpi_step *step, unsigned rank);

/* Gives the address that the server listens on. */
bool pmix_start(const struct mpi_step *step, pmix_server_module_t *host,
                struct sockaddr_in *address, GError **error);
