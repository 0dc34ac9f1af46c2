/* No protocol is offered yet, so every task is a program on its own. */
#include "cmd/waka-step/mpi.h"

bool mpi_begin(const struct mpi_step *step, GError **error)
{
    return true;
}

bool mpi_prepare_task(unsigned rank, char ***environment, int *fd, GError **error)
{
    *fd = -1;
    return true;
}

void mpi_task_ended(unsigned rank, int wait_status)
{
}

void mpi_gathered(enum mpi_channel channel, const void *data, size_t size)
{
}

void mpi_received(unsigned node, enum mpi_channel channel, const void *data, size_t size)
{
}

void mpi_end(void)
{
}
