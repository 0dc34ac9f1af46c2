#include "cmd/lib/commands/admin/cluster/daemons.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/idioms.h"

enum {
    EXIT_MS = 10000
};

static bool exits_within(int process, int timeout_ms)
{
    return process < 0 || poll(&(struct pollfd){process, POLLIN}, 1, timeout_ms) > 0;
}

static void release_process(void *pointer)
{
    struct daemon *daemon = pointer;
    if (daemon->process >= 0)
        close(daemon->process);
    daemon->process = -1;
}

static const char *file_of(struct cli *cli, const struct daemon *daemon, const char *name)
{
    return arena_printf(cli->arena, "%s/%s", daemon->folder, name);
}

/* Empty if it cannot be read. `size` may be NULL. */
static char *contents_of(struct cli *cli, const char *path, size_t *size)
{
    char *text;
    return g_file_get_contents(path, &text, size, NULL) ? arena_keep(cli->arena, text, g_free)
                                                        : arena_printf(cli->arena, "%s", "");
}

static void find_process(struct cli *cli, struct daemon *daemon)
{
    int pid = (int)g_ascii_strtoll(contents_of(cli, file_of(cli, daemon, "pid"), NULL), NULL, 10);
    daemon->process = pidfd_open(pid, 0);
    size_t size = 0;
    const char *words = contents_of(cli, arena_printf(cli->arena, "/proc/%d/cmdline", pid), &size);
    /* A process that is dying loses its command line before it lets go of its port and its lock. */
    if (size == 0)
        exits_within(daemon->process, 1000);
    size_t second = strlen(words) + 1;
    if (second >= size || !g_str_has_suffix(words, daemon->program) ||
        !g_str_equal(words + second, daemon->folder))
        release_process(daemon);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp((*(struct daemon **)a)->name, (*(struct daemon **)b)->name);
}

GPtrArray *daemons_find(struct cli *cli, const char *directory, const char *prefix,
                        const char *program)
{
    GPtrArray *daemons = arena_list(cli->arena);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        const char *folder = arena_printf(cli->arena, "%s/%s", directory, entry);
        if (!g_str_has_prefix(entry, prefix) || !g_file_test(folder, G_FILE_TEST_IS_DIR))
            continue;
        struct daemon daemon = {.program = program,
                                .folder = folder,
                                .name = arena_printf(cli->arena, "%s", entry + strlen(prefix))};
        find_process(cli, &daemon);
        g_ptr_array_add(daemons,
                        arena_keep(cli->arena, arena_copy(cli->arena, &daemon), release_process));
    }
    g_ptr_array_sort(daemons, compare_names);
    return daemons;
}

static void leave_terminal(void *unused)
{
    setsid();
}

/* Runs the daemon's program, from beside this one, with `option` if that is not NULL. */
static bool spawn(struct cli *cli, const struct daemon *daemon, const char *option, GPid *pid,
                  GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return false;
    g_autofree char *bin = g_path_get_dirname(self);
    g_autofree char *program = g_build_filename(bin, daemon->program, NULL);
    const char *argv[] = {program, option ?: daemon->folder, option ? daemon->folder : NULL, NULL};

    const char *log_path = file_of(cli, daemon, "log");
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return fail_errno(error, "cannot write %s", log_path);
    bool spawned = g_spawn_async_with_fds(daemon->folder, (char **)argv, cli->environment,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL,
                                          leave_terminal, NULL, pid, -1, log, log, error);
    close(log);
    return spawned;
}

static bool fail_quoting_log(struct cli *cli, const struct daemon *daemon, const char *what,
                             GError **error)
{
    const char *path = file_of(cli, daemon, "log");
    const char *log = g_strchomp(contents_of(cli, path, NULL));
    const char *newline = strrchr(log, '\n');
    return fail(error, FAILED, "%s %s; %s ends: %s", daemon->program, what, path,
                newline ? newline + 1 : log);
}

bool daemon_ensure(struct cli *cli, struct daemon *daemon, GError **error)
{
    if (!exits_within(daemon->process, 0))
        return true;
    if (daemon->started)
        return fail_quoting_log(cli, daemon, "stopped as it started", error);
    GPid pid;
    if (!spawn(cli, daemon, NULL, &pid, error))
        return false;
    release_process(daemon);
    daemon->process = pidfd_open(pid, 0);
    daemon->started = true;
    return g_file_set_contents_full(file_of(cli, daemon, "pid"),
                                    arena_printf(cli->arena, "%d\n", pid), -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0644, error);
}

static void send_signal(const struct daemon *daemon, int signal_number)
{
    if (daemon->process >= 0)
        pidfd_send_signal(daemon->process, signal_number, NULL, 0);
}

bool daemons_stop(struct cli *cli, const GPtrArray *daemons, GError **error)
{
    for (unsigned i = 0; i < daemons->len; i++) {
        send_signal(daemons->pdata[i], SIGINT);
        send_signal(daemons->pdata[i], SIGCONT);
    }
    for_each_pointer (const struct daemon, daemon, daemons) {
        if (exits_within(daemon->process, EXIT_MS))
            continue;
        cli_warn(cli, "%s %s did not stop when asked; killing it", daemon->program, daemon->folder);
        send_signal(daemon, SIGKILL);
        if (!exits_within(daemon->process, EXIT_MS))
            return fail(error, FAILED, "cannot stop %s %s", daemon->program, daemon->folder);
    }
    return true;
}

bool agents_end_jobs(struct cli *cli, const GPtrArray *agents, GError **error)
{
    GPid *pids = arena_array(cli->arena, GPid, agents->len);
    unsigned count = 0;
    while (count < agents->len &&
           spawn(cli, agents->pdata[count], "--end-jobs", &pids[count], error))
        count++;
    bool ended = count == agents->len;
    for (unsigned i = 0; i < count; i++) {
        int status;
        if ((waitpid(pids[i], &status, 0) < 0 || status != 0) && ended)
            ended = fail_quoting_log(cli, agents->pdata[i], "could not end its jobs", error);
    }
    return ended;
}
