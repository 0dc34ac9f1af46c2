/* Plays seeds, each in a process of its own, so that a crash too is reported with its seed. */
#include <ftw.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/simulation/seed.h"
#include "tests/simulation/world/tally.h"

enum {
    /* A seed that takes this much is in an endless loop. */
    SEED_CPU_S_MAX = 60
};

static gint64 first_seed = 1, count = 1;
static int failures_max = 1;
static gboolean traces;

static const GOptionEntry options[] = {
    {"seed", 0, 0, G_OPTION_ARG_INT64, &first_seed, "Begin with this seed (1)", "N"},
    {"count", 0, 0, G_OPTION_ARG_INT64, &count, "Play so many seeds (1)", "N"},
    {"failures", 0, 0, G_OPTION_ARG_INT, &failures_max, "Stop after so many have failed (1)", "N"},
    {"trace", 0, 0, G_OPTION_ARG_NONE, &traces, "Print what happens"},
    {0},
};

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static bool passes(uint64_t seed)
{
    char directory[] = "/dev/shm/waka-simulation-XXXXXX";
    g_assert_nonnull(mkdtemp(directory));
    fflush(stdout);
    pid_t child = fork();
    g_assert_no_errno(child);
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){SEED_CPU_S_MAX, SEED_CPU_S_MAX});
        seed_play(seed, directory, traces);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    g_assert_no_errno(waitpid(child, &status, 0));
    nftw(directory, remove_file, 4, FTW_DEPTH | FTW_PHYS);
    if (WIFSIGNALED(status))
        printf("%s\n", g_strsignal(WTERMSIG(status)));
    return status == 0;
}

static double children_cpu_ms(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new("- simulate a cluster with faults");
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1 || count < 1 ||
        failures_max < 1) {
        g_printerr("%s; see --help\n", error ? error->message : "bad arguments");
        return 2;
    }

    tally_open();
    int64_t played = 0;
    int failed = 0;
    for (; played < count && failed < failures_max; played++) {
        uint64_t seed = first_seed + played;
        if (passes(seed))
            continue;
        failed++;
        printf("seed %" PRIu64 " failed; replay it with: %s --trace --seed %" PRIu64 "\n", seed,
               argv[0], seed);
    }
    if (count > 1) {
        tally_print();
        printf("%" PRId64 " seeds, %d failed, %.0f ms of CPU each\n", played, failed,
               children_cpu_ms() / played);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
