/* qsub, sbatch and srun are run in loops, and loading OpenSSL would take longer than a submission
 * does. So each is a PROGRAM of its own, with only its TABLES of commands, and leaves a user with a
 * token to `waka`. Linking GLib statically would save another eighth of its time, but would cut it
 * off from the system's security updates. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/waka/host_io.h"
#include "proto/client/servers.h"

extern const struct command torque_job_commands[], gridengine_qsub_commands[],
    slurm_step_commands[], slurm_submit_commands[];
static const struct command *const commands[] = {TABLES, NULL};

static struct waka_client *new_local_client(const struct waka_client_options *options,
                                            GError **error)
{
    return client_new(options, NULL, error);
}

static int run_waka(char *const *argv)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ?: "");
    g_autofree char *waka = g_build_filename(folder, "waka", NULL);
    execv(waka, argv);
    g_printerr(PROGRAM ": cannot run %s: %s\n", waka, g_strerror(errno));
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    argv[0] = PROGRAM;
    return g_getenv("WAKA_TOKEN") ? run_waka(argv) : host_io_run(commands, argv, new_local_client);
}
