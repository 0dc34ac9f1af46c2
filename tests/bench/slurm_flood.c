/* What flood.c does, through libslurm, which takes one request at a time. Every job is the
 * caller's.
 *
 *     slurm-flood held|queued PARTITION < JOBS */
#include <glib.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <unistd.h>

static bool submit(char **words, bool held, char *partition)
{
    job_desc_msg_t job;
    slurm_init_job_desc_msg(&job);
    job.user_id = getuid();
    job.group_id = getgid();
    job.partition = partition;
    job.min_nodes = job.max_nodes = g_ascii_strtoull(words[1], NULL, 10);
    if (g_ascii_strtoull(words[2], NULL, 10) > 1)
        job.shared = JOB_SHARED_NONE;
    job.time_limit = g_ascii_strtoull(words[3], NULL, 10) / 60;
    if (held)
        job.priority = 0;
    job.name = "STDIN";
    job.script = "#!/bin/sh\nexec /bin/true\n";
    job.work_dir = "/";
    job.std_out = job.std_err = "/dev/null";
    job.environment = (char *[]){"PATH=/bin", NULL};
    job.env_size = 1;

    submit_response_msg_t *response;
    if (slurm_submit_batch_job(&job, &response) != SLURM_SUCCESS)
        return false;
    slurm_free_submit_response_response_msg(response);
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        g_printerr("usage: slurm-flood held|queued PARTITION < JOBS\n");
        return EXIT_FAILURE;
    }
    slurm_init(NULL);
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        if (g_strv_length(words) != 4 || !submit(words, g_str_equal(argv[1], "held"), argv[2])) {
            slurm_perror(line);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
