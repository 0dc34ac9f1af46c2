/* How MPI programs find each other: what a step's process on one node asks of PMI-1 and PMIx, and
 * what it offers them.
 *
 * That process runs as the job's owner, serves one step, has every signal blocked, and turns GLib's
 * default main context. All calls, in both directions, are made on its main thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum mpi_channel {
    MPI_CHANNEL_PMI1,
    MPI_CHANNEL_PMIX,
    MPI_CHANNEL_PROGRESS,
    MPI_CHANNEL_COUNT
};

/* It lasts as long as the process. Nodes are numbered within the step. */
struct mpi_step {
    uint64_t job;
    uint32_t attempt, number;
    uint64_t secret;       /* Random, and the same on all of its nodes. */
    const char *temporary; /* The job's own folder on this node. */

    unsigned node, n_nodes;
    const char **node_names;
    unsigned n_tasks;
    const unsigned *node_of_rank;
    unsigned n_local_tasks;
    const unsigned *local_ranks; /* Rising. */

    /* Once every node has called this, each gets mpi_gathered() with all of their bytes, joined in
     * no particular order. A node has one at a time under way on each channel. */
    void (*gather)(enum mpi_channel channel, const void *data, size_t size);
    /* That node, which is another, gets mpi_received(). */
    void (*send)(unsigned node, enum mpi_channel channel, const void *data, size_t size);
    /* Kills the whole step. Its owner is told the reason, and the step ends with `exit_status`.
     * A step that is already being ended is left to end, since its tasks may be saving work. */
    void (*abort)(int exit_status, const char *reason);
};

/* Before any task starts. With --mpi=none, nothing here is called. */
bool mpi_begin(const struct mpi_step *step, GError **error);

/* Before the task's fork. It may replace `environment`, which is as from g_get_environ(). It may
 * set `fd`, which the task then has as MPI_TASK_FD, and which is closed here after the fork. */
bool mpi_prepare_task(unsigned rank, char ***environment, int *fd, GError **error);
#define MPI_TASK_FD 32 /* Scripts use low numbers for purposes of their own. */

void mpi_task_ended(unsigned rank, int wait_status);

/* Neither is called from within `gather` or `send`. */
void mpi_gathered(enum mpi_channel channel, const void *data, size_t size);
void mpi_received(unsigned node, enum mpi_channel channel, const void *data, size_t size);

/* Just before the process exits, which is once all nodes' tasks have ended. */
void mpi_end(void);
