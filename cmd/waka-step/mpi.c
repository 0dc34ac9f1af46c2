/* Every step offers both protocols, since each MPI ignores the other's. Until a task takes one up,
 * that costs a socket for each task and one for the node. */
#include "cmd/waka-step/mpi.h"

#include "cmd/waka-step/mpi/pmi1.h"
#include "cmd/waka-step/mpi/pmix_host.h"
#include "cmd/waka-step/mpi/pmix_listener.h"
#include "cmd/waka-step/mpi/progress.h"

bool mpi_begin(const struct mpi_step *step, GError **error)
{
    progress_begin(step);
    pmi1_begin(step);
    pmix_host_begin(step);
    return pmix_listener_open(step, error);
}

bool mpi_prepare_task(unsigned rank, char ***environment, int *fd, GError **error)
{
    pmix_listener_tell_task(rank, environment);
    return pmi1_prepare_task(rank, environment, fd, error);
}

void mpi_task_ended(unsigned rank, int wait_status)
{
    progress_task_ended(rank, wait_status);
}

void mpi_gathered(enum mpi_channel channel, const void *data, size_t size)
{
    if (channel == MPI_CHANNEL_PMI1)
        pmi1_gathered(data, size);
    else if (channel == MPI_CHANNEL_PMIX)
        pmix_host_gathered(data, size);
}

void mpi_received(unsigned node, enum mpi_channel channel, const void *data, size_t size)
{
    if (channel == MPI_CHANNEL_PROGRESS)
        progress_received(data, size);
    else if (channel == MPI_CHANNEL_PMIX)
        pmix_host_received(node, data, size);
}

void mpi_end(void)
{
    pmix_host_end();
}
