/* A task may run several MPI programs in turn, and every rank takes part in each. So the step is
 * stuck once any rank has begun more programs than a task that has ended had finalized. That covers
 * a crash, a missing MPI_Finalize(), and a task that never gets as far as MPI_Init().
 *
 * Each node judges its own tasks. It tells the first node when one of them begins a new program,
 * and the first node tells all others. A step without MPI sends nothing. */
#include "cmd/waka-step/mpi/progress.h"

#include <string.h>
#include <sys/wait.h>

#include "proto/base/idioms.h"

enum {
    FIRST_NODE = 0,
    SIGNALLED = 128,
    /* For the other ranks to give their own account, and for news that the job is being ended. */
    GRACE_MS = 1000,
};

struct rank_progress {
    uint32_t begun, finalized;
};

static const struct mpi_step *step;
static struct rank_progress *ranks;
static uint32_t most_begun;
static bool has_failed;

/* Of this node's tasks that have ended, the first among those that finalized the fewest programs.
 */
static const struct rank_progress *laggard;
static int laggard_status;

void progress_begin(const struct mpi_step *begun)
{
    step = begun;
    ranks = g_new0(struct rank_progress, step->n_tasks);
}

void progress_fail(int exit_status, const char *format, ...)
{
    if (has_failed)
        return;
    has_failed = true;
    g_autofree char *reason = format_varargs(format);
    step->abort(exit_status, reason);
}

static void fail_for_laggard(void *unused)
{
    progress_fail(laggard_status ?: 1,
                  "task %td ended with status %d before %s, so the others cannot finish",
                  laggard - ranks, laggard_status,
                  laggard->begun > laggard->finalized ? "MPI_Finalize" : "MPI_Init");
}

static void check_laggard(void)
{
    if (laggard && laggard->finalized < most_begun)
        g_timeout_add_once(GRACE_MS, fail_for_laggard, NULL);
}

static void tell(unsigned node)
{
    uint32_t count = g_htonl(most_begun);
    step->send(node, MPI_CHANNEL_PROGRESS, &count, sizeof count);
}

static void note_begun(uint32_t count, bool is_own)
{
    if (count <= most_begun)
        return;
    most_begun = count;
    if (step->node == FIRST_NODE)
        for (unsigned node = FIRST_NODE + 1; node < step->n_nodes; node++)
            tell(node);
    else if (is_own)
        tell(FIRST_NODE);
    check_laggard();
}

void progress_received(const void *data, size_t size)
{
    uint32_t count;
    if (size != sizeof count)
        return;
    memcpy(&count, data, size);
    note_begun(g_ntohl(count), false);
}

void progress_rank_began(unsigned rank)
{
    note_begun(++ranks[rank].begun, true);
}

void progress_rank_finalized(unsigned rank)
{
    ranks[rank].finalized = ranks[rank].begun;
}

void progress_rank_aborted(unsigned rank, int code)
{
    /* A code such as 256 must not look like success. */
    uint8_t status = code;
    progress_fail(status || !code ? status : 1, "task %u called MPI_Abort with code %d", rank,
                  code);
}

void progress_task_ended(unsigned rank, int wait_status)
{
    if (laggard && laggard->finalized <= ranks[rank].finalized)
        return;
    laggard = &ranks[rank];
    laggard_status =
        WIFSIGNALED(wait_status) ? SIGNALLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    check_laggard();
}
