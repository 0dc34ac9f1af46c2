/* Sums the ranks, and the numbers of the nodes that they run on.
 *
 * With the argument `abort`, `crash` or `leave`, rank 1 does that while the others wait for it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void fail(const char *way)
{
    if (strcmp(way, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(way, "crash") == 0)
        raise(SIGKILL);
    _exit(0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const char *node = getenv("SLURM_NODEID") ? getenv("SLURM_NODEID") : getenv("PBS_NODENUM");
    int own[2] = {0, node ? (int)strtol(node, NULL, 10) : -1}, sums[2];
    MPI_Comm_rank(MPI_COMM_WORLD, &own[0]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && own[0] == 1)
        fail(argv[1]);
    FILE *began = fopen("began", "w");
    if (began)
        fclose(began);
    while (access("go", F_OK) != 0)
        usleep(100000);
    MPI_Reduce(own, sums, 2, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (own[0] == 0)
        printf("ranks %d nodes %d\n", sums[0], sums[1]);
    return MPI_Finalize();
}
