/* salloc: holds a job while a command runs on this host. */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/lib/commands/native/tasks/tasks.h"
#include "cmd/lib/commands/slurm/steps/allocation.h"
#include "cmd/lib/commands/slurm/steps/steps.h"
#include "cmd/lib/commands/slurm/submit/dialect.h"
#include "cmd/lib/submit/read_job.h"
#include "cmd/lib/submit/termination_options.h"
#include "proto/base/idioms.h"

enum {
    SHELL_SIGNALLED = 128
};

struct job_holder {
    struct submission *submission;
    struct held_job job;
    GPid command;
    uint32_t revocation_signal; /* 0: the command runs on. */
};

static void announce(const struct job_holder *holder, const char *words)
{
    const struct cli *cli = holder->submission->cli;
    if (!holder->submission->quiet)
        fprintf(cli->err, "%s: %s job allocation %" PRIu64 "\n", cli->program, words,
                holder->job.id);
}

static void restore_signals(void *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
}

static void hear_revocation(struct job_holder *holder)
{
    struct cli *cli = holder->submission->cli;
    if (holder->revocation_signal)
        kill(holder->command, (int)holder->revocation_signal);
    fprintf(cli->err, "%s: Job allocation %" PRIu64 " has been revoked.\n", cli->program,
            holder->job.id);
    tell_why_ended(cli, holder->job.id);
}

/* The terminal's own signals reach the command too. A shell ignores SIGTERM, but not a hang-up. */
static int await_command(struct job_holder *holder, int signal_fd)
{
    int status = 0;
    while (waitpid(holder->command, &status, WNOHANG) == 0) {
        const struct stream *stream = holder->job.stream;
        struct pollfd ready[] = {{signal_fd, POLLIN}, {stream ? stream->buffered.fd : -1, POLLIN}};
        poll(ready, G_N_ELEMENTS(ready), -1);
        struct signalfd_siginfo caught;
        if (ready[1].revents && !allocation_renew(holder->submission->cli, &holder->job))
            hear_revocation(holder);
        if (!ready[0].revents || read(signal_fd, &caught, sizeof caught) < 0 ||
            caught.ssi_signo == SIGCHLD ||
            (caught.ssi_code == SI_KERNEL && caught.ssi_signo != SIGHUP))
            continue;
        bool ends = caught.ssi_signo == SIGTERM || caught.ssi_signo == SIGHUP;
        kill(holder->command, ends ? SIGHUP : (int)caught.ssi_signo);
        if (ends)
            return SHELL_SIGNALLED + (int)caught.ssi_signo;
    }
    return WIFSIGNALED(status) ? SHELL_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

static bool run_command(struct job_holder *holder, const struct arguments *arguments,
                        GError **error)
{
    struct cli *cli = holder->submission->cli;
    const char *shell[] = {cli_getenv(cli, "SHELL") ?: "/bin/sh", NULL};
    const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t caught, before;
    sigemptyset(&caught);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&caught, numbers[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &caught, &before);
    int signal_fd = signalfd(-1, &caught, SFD_CLOEXEC);
    if (signal_fd < 0)
        return fail_errno(error, "cannot wait for signals");
    g_auto(GStrv) environment = g_strdupv(cli->environment);
    const char *const of_nodes[] = {"SLURM_JOB_USER", "SLURM_JOB_UID", "SLURM_JOB_GID"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_nodes); i++)
        environment = g_environ_unsetenv(environment, of_nodes[i]);
    bool has_started =
        g_spawn_async(option_value(arguments, "chdir"),
                      (char **)(arguments->n_operands ? arguments->operands : shell), environment,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_CHILD_INHERITS_STDIN |
                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      restore_signals, &before, &holder->command, error);
    if (has_started)
        cli->exit_status = await_command(holder, signal_fd);
    close(signal_fd);
    return has_started;
}

bool run_salloc(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct submission submission;
    struct job_holder holder = {&submission};
    const char *signal_name = option_value(arguments, "kill-command");
    if (g_strcmp0(*arguments->operands, ":") == 0)
        return slurm_fail_heterogeneous(error, "a : between options");
    if (!read_job(&submission, cli, arguments, error))
        return false;
    if (signal_name && !signal_parse(*signal_name            ? signal_name
                                     : arguments->n_operands ? "TERM"
                                                             : "HUP",
                                     &holder.revocation_signal, error))
        return false;
    if (submission.submit.test_only)
        return slurm_test_submission(&submission, error);
    if (submission.spec->name == submission.default_name)
        submission.spec->name = option_given(arguments, "no-shell") ? "no-shell" : "interactive";
    if (!allocation_get(&submission, arguments, &holder.job, error))
        return false;
    announce(&holder, "Granted");
    if (option_given(arguments, "no-shell")) {
        stream_close(holder.job.stream);
        return true;
    }
    bool has_run = run_command(&holder, arguments, error);
    if (holder.job.stream)
        announce(&holder, "Relinquishing");
    allocation_release(cli, &holder.job, has_run ? cli->exit_status : EXIT_REFUSED);
    return has_run;
}
