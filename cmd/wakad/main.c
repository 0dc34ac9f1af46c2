/* wakad, the daemon of a replica. server.h has a map of this folder. */
#include <signal.h>
#include <sys/resource.h>

#include "cmd/lib/daemon/log.h"
#include "cmd/wakad/server.h"
#include "proto/base/version.h"

/* Each agent takes a descriptor, and the usual soft limit is only 1,024. */
static void allow_all_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int argc, char **argv)
{
    gboolean version = FALSE;
    const GOptionEntry entries[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("DIR");
    g_option_context_set_summary(options,
                                 "Runs a replica from a folder that `waka init` made for it.");
    g_option_context_add_main_entries(options, entries, NULL);

    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error) || (!version && argc != 2)) {
        g_printerr("wakad: %s\n", error ? error->message : "usage: wakad DIR");
        return 2;
    }
    if (version) {
        g_print("wakad %s\n", program_version);
        return 0;
    }

    log_start();
    signal(SIGPIPE, SIG_IGN);
    allow_all_descriptors();
    if (!server_run(argv[1], &error)) {
        g_printerr("wakad: %s\n", error->message);
        return 1;
    }
    return 0;
}
