#include "sched/model/outcome.h"

#include <glib.h>

/* Statuses and notes as 0.1.0 stored them. */
static void format_1_is_read_by_status_and_note(void)
{
    static const struct {
        int exit_status;
        const char *note, *outcome;
    } cases[] = {
        {0, "", "succeeded"},
        {0, "the epilogue ended with status 1", "succeeded"},
        {3, "", "failed"},
        {271, "", "failed"},
        {-9, "cannot open its output", "failed"},
        {0, "cancelled by ann", "cancelled"},
        {-4, "cancelled by ann: node n1 was lost", "cancelled"},
        {0, "preempted by job 7", "preempted"},
        {0, "node n2 was lost, and the job is not rerunnable", "node_lost"},
        {-4, "its supervisor was killed, and the job is not rerunnable", "node_lost"},
        {-11, "it ran past its walltime", "timeout"},
        {-10, "it used more than its 50 MB of memory on a node", "out_of_memory"},
        {0, "it failed on n2: it used more than its 50 MB of memory on a node", "out_of_memory"},
        {0, "it failed on n2: the prologue ended with status 1", "failed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
        Waka__PastRun run = WAKA__PAST_RUN__INIT;
        status.state = WAKA__JOB_STATE__JOB_STATE_COMPLETED;
        status.started_s = status.attempt = run.attempt = 1;
        status.exit_status = run.exit_status = cases[i].exit_status;
        status.note = run.note = (char *)cases[i].note;
        g_assert_cmpstr(outcome_name(job_outcome(&status)), ==, cases[i].outcome);
        g_assert_cmpstr(outcome_name(past_run_outcome(&run)), ==, cases[i].outcome);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/outcome/format-1-is-read-by-status-and-note",
                    format_1_is_read_by_status_and_note);
    return g_test_run();
}
