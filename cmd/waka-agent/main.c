/* `waka-agent`: reads its options, and runs the daemon (daemon.h) or ends the node's jobs. */
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

#include "cmd/lib/daemon/log.h"
#include "cmd/lib/daemon/service.h"
#include "cmd/waka-agent/daemon.h"
#include "cmd/waka-agent/end_jobs.h"

/* One for each run and each user. Jobs inherit the limit, so it is not raised further. */
enum {
    DESCRIPTORS_WANTED = 16384
};

struct options {
    gboolean submit_only;
    gboolean end_jobs;
    gboolean version;
};

static bool parse_options(struct options *options, int *argc, char ***argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"submit-only", 0, 0, G_OPTION_ARG_NONE, &options->submit_only,
         "Run no jobs; only pass on users' requests"},
        {"end-jobs", 0, 0, G_OPTION_ARG_NONE, &options->end_jobs,
         "End the jobs that a stopped agent left running, tell the cluster, and exit"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &options->version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("DIR");
    g_option_context_set_summary(context, "Runs this node's jobs, and serves its users. DIR holds "
                                          "agent.conf and the host's\ncredentials, as `waka init` "
                                          "wrote them. Jobs run on when the agent stops.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, error))
        return false;
    return options->version || *argc == 2 || fail(error, INVALID, "one directory is needed");
}

static void prepare_process(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_IGN); /* Supervisors tell their results through the spool. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < DESCRIPTORS_WANTED) {
        limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "");
    struct options options = {0};
    g_autoptr(GError) error = NULL;
    if (!parse_options(&options, &argc, &argv, &error)) {
        g_printerr("waka-agent: %s; see waka-agent --help\n", error->message);
        return 2;
    }
    if (options.version) {
        g_print("waka-agent " WAKA_VERSION "\n");
        return 0;
    }
    log_start();
    prepare_process();
    if (options.end_jobs
            ? end_jobs(argv[1], &error)
            : daemon_run(argv[1], options.submit_only ? AGENT_SUBMITS_ONLY : AGENT_SERVES_NODE,
                         &error))
        return 0;
    g_printerr("waka-agent: %s\n", error->message);
    return error_status(error) == WAKA__STATUS__STATUS_REFUSED ? EXIT_REFUSED : 1;
}
