#include "cmd/wakad/mailer.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/lib/state/fair_queue.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/lifecycle/mail_queue.h"
#include "sched/lifecycle/mail_text.h"

enum {
    PROGRAM_MS_MAX = 30000,
    FAREWELL_MS = 2000,
    POLL_MS = 100,
};

struct mailer {
    struct arena *arena;
    GThreadPool *thread; /* Gets one task for each delivery, and chooses the delivery itself. */
    _Atomic int64_t give_up_us; /* Once the replica is stopping. */
    bool is_dropping;
    _Atomic unsigned terms_ended;
    uint64_t last_taken; /* The number of a letter in the mail queue. */

    GMutex lock;   /* For the rest. */
    char *program; /* NULL: the site wants no mail, so what waits is dropped. */
    struct fair_queue *deliveries;
    GHashTable *tried; /* Numbers, while their letters are in the mail queue. */
};

struct delivery {
    const Waka__Letter *letter;
    uint64_t number;      /* 0 if it is not in the mail queue. */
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
    for (int waited_ms = 0; waitpid(program, &status, WNOHANG) == 0; waited_ms += POLL_MS) {
        if (waited_ms >= PROGRAM_MS_MAX || must_give_up(mailer))
            kill(program, SIGKILL);
        poll(&ending, 1, POLL_MS);
    }
    close(ending.fd);
    return g_spawn_check_wait_status(status, error);
}

/* The text is in a file, so that a program that does not read it blocks nobody. */
static bool deliver(const struct mailer *mailer, char **command, const char *message,
                    GError **error)
{
    int text = memfd_create("mail", MFD_CLOEXEC);
    ssize_t size = (ssize_t)strlen(message);
    GPid program;
    bool started =
        (pwrite(text, message, size, 0) == size || fail_errno(error, "storing the text")) &&
        g_spawn_async_with_fds(NULL, command, NULL,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                               &program, text, -1, -1, error);
    close(text);
    return started && await(mailer, program, error);
}

static void run_delivery(void *unused, void *pool_data)
{
    struct mailer *mailer = pool_data;
    g_mutex_lock(&mailer->lock);
    g_autofree char *program = g_strdup(mailer->program);
    g_autofree struct delivery *delivery = fair_queue_next(mailer->deliveries);
    g_mutex_unlock(&mailer->lock);
    scoped_message const Waka__Letter *letter = delivery->letter;
    if (delivery->number ? delivery->terms_ended != mailer->terms_ended : must_give_up(mailer))
        return;
    if (program) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_add_many(words, program, "-oi", "--", NULL);
        for (size_t i = 0; i < letter->n_recipients; i++)
            g_strv_builder_add(words, letter->recipients[i]);
        g_auto(GStrv) command = g_strv_builder_end(words);
        g_autoptr(GError) error = NULL;
        if (!deliver(mailer, command, letter->text, &error))
            g_warning("mail through %s failed: %s", program, error->message);
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mailer->lock);
    if (delivery->number)
        g_hash_table_add(mailer->tried, GSIZE_TO_POINTER(delivery->number));
}

struct mailer *mailer_new(void)
{
    struct mailer *mailer = g_new0(struct mailer, 1);
    mailer->thread = g_thread_pool_new(run_delivery, mailer, 1, FALSE, NULL);
    g_mutex_init(&mailer->lock);
    mailer->arena = arena_new();
    mailer->deliveries = fair_queue_new(mailer->arena);
    mailer->tried = arena_table(mailer->arena, NULL, NULL);
    return mailer;
}

void mailer_free(struct mailer *mailer)
{
    mailer->give_up_us = g_get_monotonic_time() + (int64_t)FAREWELL_MS * 1000;
    g_thread_pool_free(mailer->thread, FALSE, TRUE);
    g_mutex_clear(&mailer->lock);
    g_free(mailer->program);
    arena_free(mailer->arena);
    g_free(mailer);
}

/* The next four need the lock. */

static void follow_program(struct mailer *mailer, const char *program)
{
    if (g_strcmp0(mailer->program, program) == 0)
        return;
    g_free(mailer->program);
    mailer->program = g_strdup(program);
}

static bool has_room(struct mailer *mailer, const char *user)
{
    bool full = !mail_queue_has_room(fair_queue_count(mailer->deliveries, user),
                                     g_thread_pool_unprocessed(mailer->thread));
    if (full && !mailer->is_dropping)
        g_warning("too many messages of %s are waiting for the mail program; dropping more", user);
    mailer->is_dropping = full;
    return !full;
}

/* Takes the reference to `letter`. */
static void take(struct mailer *mailer, const Waka__Letter *letter, uint64_t number)
{
    fair_queue_add(mailer->deliveries, letter->user,
                   new_struct(struct delivery, letter, number, mailer->terms_ended));
    g_thread_pool_push(mailer->thread, mailer, NULL);
}

/* Forgets those that have left the mail queue. */
static GArray *list_tried(struct mailer *mailer, const struct model *model)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter tried;
    g_hash_table_iter_init(&tried, mailer->tried);
    for (void *key; g_hash_table_iter_next(&tried, &key, NULL);) {
        uint64_t number = GPOINTER_TO_SIZE(key);
        if (model_record(model, KEY(LETTER, number, "")))
            g_array_append_val(numbers, number);
        else
            g_hash_table_iter_remove(&tried);
    }
    return numbers;
}

GArray *mailer_work(struct mailer *mailer, const struct model *model)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mailer->lock);
    follow_program(mailer, model->config->mail_program);
    for (const Waka__Letter *letter; (letter = mail_queue_next(model, &mailer->last_taken));)
        if (!g_hash_table_contains(mailer->tried, GSIZE_TO_POINTER(mailer->last_taken)))
            take(mailer, message_ref(letter), mailer->last_taken);
    return g_hash_table_size(mailer->tried) ? list_tried(mailer, model) : NULL;
}

void mailer_end_term(struct mailer *mailer)
{
    mailer->terms_ended++;
    mailer->last_taken = 0;
}

void mailer_hear(struct mailer *mailer, const struct model *model, GTimeZone *zone,
                 const Waka__Event *event)
{
    if (!model->config->mail_program || mail_queue_exists(model))
        return;
    g_autoptr(Arena) arena = arena_new();
    const Waka__Letter *letter = letter_about(arena, model, zone, event);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mailer->lock);
    follow_program(mailer, model->config->mail_program);
    if (letter && has_room(mailer, letter->user))
        take(mailer, message_copy(letter), 0);
}
