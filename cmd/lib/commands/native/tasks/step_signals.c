#include "cmd/lib/commands/native/tasks/step_signals.h"

#include <glib.h>
#include <signal.h>

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGTERM, SIGWINCH};

static volatile sig_atomic_t has_come[NSIG], last_sender[NSIG], ignored_sender;

static void note_signal(int number, siginfo_t *information, void *unused)
{
    last_sender[number] = information->si_code == SI_USER ? information->si_pid : 0;
    if (!ignored_sender || last_sender[number] != ignored_sender)
        has_come[number] = true;
}

bool step_signal_is_ending(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* One that is ignored, as under nohup, is left so. In the background, reading the terminal fails.
 */
void step_signals_catch(bool with_endings)
{
    struct sigaction old, action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if ((with_endings || !step_signal_is_ending(passed_on[i])) &&
            sigaction(passed_on[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(passed_on[i], &action, NULL);
    signal(SIGTTIN, SIG_IGN);
}

void step_signals_release_endings(void)
{
    struct sigaction old;
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if (sigaction(passed_on[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN &&
            step_signal_is_ending(passed_on[i]))
            signal(passed_on[i], SIG_DFL);
}

void step_signals_ignore_from(pid_t supervisor)
{
    ignored_sender = supervisor;
    for (int number = 1; number < NSIG; number++)
        if (last_sender[number] == supervisor && !step_signal_is_ending(number))
            has_come[number] = false;
}

static int first_pending(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if (has_come[passed_on[i]])
            return passed_on[i];
    return 0;
}

int step_signals_take(void)
{
    int number = first_pending();
    has_come[number] = false;
    return number;
}

void step_signals_poll(struct pollfd *descriptors, size_t count)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    if (!first_pending())
        ppoll(descriptors, count, NULL, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
