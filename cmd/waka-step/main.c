/* waka-step: runs the steps of one job on one node. The run's supervisor starts it, as the job's
 * owner and within the job, when the first is asked for.
 *
 *     srun                    asks its own host's agent for a stream to the job's first node
 *       |
 *     server (server.c)       there: numbers the step, waits until ledger.c can place it, and forks
 *       |
 *     the top (top.c)         of the step's tree, which decides how the step ends
 *       |
 *     a process for each      of the step's nodes (tree.c), each forked by the server of its node.
 *       |                     It launches up to eight more, and passes everything up and down
 *     tasks (tasks.c)
 *
 * Where the first node has tasks, the top is its process too. Agents grant all of these streams by
 * themselves, so a launch needs no leader. The first node's server gives each step's record to the
 * supervisor, which keeps them for the agent to report. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/waka-step/server.h"
#include "cmd/waka-supervisor/step_orders.h"
#include "proto/message.h"

static const Waka__StepSetup *read_setup(void)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(STEP_SETUP_FD, false, NULL);
    const Waka__StepSetup *setup =
        file ? message_unpack(&waka__step_setup__descriptor, g_mapped_file_get_contents(file),
                              g_mapped_file_get_length(file))
             : NULL;
    return setup && setup->node < setup->n_shares ? setup : NULL;
}

int main(int argc, char **argv)
{
    scoped_message const Waka__StepSetup *setup = argc == 2 ? read_setup() : NULL;
    if (!setup) {
        fputs("waka-step: only a job's supervisor starts this program\n", stderr);
        return 2;
    }
    /* What is sent to the job is meant for the tasks, whose last words must still be passed on. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    server_run(setup, strtoul(argv[1], NULL, 10));
    return EXIT_SUCCESS;
}
