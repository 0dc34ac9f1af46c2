/* PMIx, which Open MPI speaks. Its wire format is private, so libpmix's server answers the tasks,
 * and calls on this, its host, for whatever involves other nodes. */
#pragma once

#include <netinet/in.h>

#include "cmd/waka-step/mpi.h"

void pmix_host_begin(const struct mpi_step *step);

/* Where the server listens. The first call starts it. NULL if that failed and so ended the step. */
const struct sockaddr_in *pmix_host_address(void);

void pmix_host_gathered(const void *data, size_t size);
void pmix_host_received(unsigned node, const void *data, size_t size);

/* Also removes the files that tasks asked to have removed, such as their shared memory. */
void pmix_host_end(void);
