#include "cmd/wakad/server/mailer.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/error.h"
#include "sched/config/config.h"
#include "sched/jobs/letter.h"
#include "sched/jobs/outbox.h"

enum {
    TAKEN_LETTERS_MAX = 256,
    PROGRAM_MS_MAX = 30000,
    FAREWELL_MS = 2000,
    GLANCE_MS = 100,
};

struct mailer {
    GThreadPool *thread;
    _Atomic int64_t give_up_us; /* Once the replica is stopping. */
    bool is_dropping;

    _Atomic unsigned terms_ended;
    uint64_t last_taken; /* Numbers of letters in the outbox. */
    _Atomic uint64_t last_tried;
};

struct errand {
    char **command;
    char *text;
    uint64_t number;      /* 0 if it is not in the outbox. */
    unsigned terms_ended; /* When it was taken. */
};

static bool must_give_up(const struct mailer *mailer)
{
    return mailer->give_up_us && g_get_monotonic_time() > mailer->give_up_us;
}

static bool await(const struct mailer *mailer, GPid program, GError **error)
{
    struct pollfd ending = {(int)syscall(SYS_pidfd_open, program, 0), POLLIN};
    int status = 0;
    for (int waited_ms = 0; waitpid(program, &status, WNOHANG) == 0; waited_ms += GLANCE_MS) {
        if (waited_ms >= PROGRAM_MS_MAX || must_give_up(mailer))
            kill(program, SIGKILL);
        poll(&ending, 1, GLANCE_MS);
    }
    close(ending.fd);
    return g_spawn_check_wait_status(status, error);
}

/* The text is in a file, so that a program that does not read it blocks nobody. */
static bool deliver(const struct mailer *mailer, const struct errand *errand, GError **error)
{
    int text = memfd_create("mail", MFD_CLOEXEC);
    ssize_t size = (ssize_t)strlen(errand->text);
    GPid program;
    bool started =
        (pwrite(text, errand->text, size, 0) == size || fail_errno(error, "storing the text")) &&
        g_spawn_async_with_fds(NULL, errand->command, NULL,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                               &program, text, -1, -1, error);
    close(text);
    return started && await(mailer, program, error);
}

static void try_once(struct mailer *mailer, const struct errand *errand)
{
    g_autoptr(GError) error = NULL;
    if (!deliver(mailer, errand, &error))
        g_warning("mail through %s failed: %s", errand->command[0], error->message);
    if (errand->number)
        mailer->last_tried = errand->number;
}

static void run_errand(void *data, void *pool_data)
{
    g_autofree struct errand *errand = data;
    struct mailer *mailer = pool_data;
    if (errand->number ? errand->terms_ended == mailer->terms_ended : !must_give_up(mailer))
        try_once(mailer, errand);
    g_strfreev(errand->command);
    g_free(errand->text);
}

struct mailer *mailer_new(void)
{
    struct mailer *mailer = g_new0(struct mailer, 1);
    mailer->thread = g_thread_pool_new(run_errand, mailer, 1, FALSE, NULL);
    return mailer;
}

void mailer_free(struct mailer *mailer)
{
    mailer->give_up_us = g_get_monotonic_time() + (int64_t)FAREWELL_MS * 1000;
    g_thread_pool_free(mailer->thread, FALSE, TRUE);
    g_free(mailer);
}

static bool has_room(struct mailer *mailer)
{
    bool full = g_thread_pool_unprocessed(mailer->thread) >= OUTBOX_LETTERS_MAX;
    if (full && !mailer->is_dropping)
        g_warning("%d messages are waiting for the mail program; dropping more",
                  OUTBOX_LETTERS_MAX);
    mailer->is_dropping = full;
    return !full;
}

static void take(struct mailer *mailer, const char *program, const Waka__Letter *letter,
                 uint64_t number)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, program, "-oi", "--", NULL);
    for (size_t i = 0; i < letter->n_recipients; i++)
        g_strv_builder_add(command, letter->recipients[i]);
    struct errand *errand = g_new(struct errand, 1);
    *errand = (struct errand){g_strv_builder_end(command), g_strdup(letter->text), number,
                              mailer->terms_ended};
    g_thread_pool_push(mailer->thread, errand, NULL);
}

/* A site that has unset its program wants no mail, so what waits is dropped. */
uint64_t mailer_work(struct mailer *mailer, const struct model *model)
{
    const char *program = model->config->mail_program;
    if (!program)
        return model->cluster->last_letter;
    mailer->last_taken = MAX(mailer->last_taken, mailer->last_tried);
    for (const Waka__Letter *letter;
         g_thread_pool_unprocessed(mailer->thread) < TAKEN_LETTERS_MAX &&
         (letter = outbox_next(model, &mailer->last_taken));)
        take(mailer, program, letter, mailer->last_taken);
    return mailer->last_tried;
}

void mailer_end_term(struct mailer *mailer)
{
    mailer->terms_ended++;
    mailer->last_taken = 0;
}

void mailer_hear(struct mailer *mailer, const struct model *model, GTimeZone *zone,
                 const Waka__Event *event)
{
    if (!model->config->mail_program || outbox_exists(model))
        return;
    g_autoptr(Arena) arena = arena_new();
    const Waka__Letter *letter = letter_about(arena, model, zone, event);
    if (letter && has_room(mailer))
        take(mailer, model->config->mail_program, letter, 0);
}
