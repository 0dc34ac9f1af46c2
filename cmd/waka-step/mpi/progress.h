/* Ends a step whose MPI program can no longer finish, so that no rank waits for one that is gone.
 */
#pragma once

#include "cmd/waka-step/mpi.h"

void progress_begin(const struct mpi_step *step);

/* One of this node's ranks has called MPI_Init(), MPI_Finalize() or MPI_Abort(). */
void progress_rank_began(unsigned rank);
void progress_rank_finalized(unsigned rank);
void progress_rank_aborted(unsigned rank, int code);

void progress_task_ended(unsigned rank, int wait_status);
void progress_received(const void *data, size_t size);

/* Ends the step with this reason, unless this node has already given one. */
G_GNUC_PRINTF(2, 3) void progress_fail(int exit_status, const char *format, ...);
