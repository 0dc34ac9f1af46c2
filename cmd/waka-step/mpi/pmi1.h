/* PMI-1, which MPICH and its derivatives speak. Flux's RFC 13 describes it. */
#pragma once

#include "cmd/waka-step/mpi.h"

void pmi1_begin(const struct mpi_step *step);

/* As mpi_prepare_task(). */
bool pmi1_prepare_task(unsigned rank, char ***environment, int *fd, GError **error);

/* Ends the barrier. */
void pmi1_gathered(const void *data, size_t size);
