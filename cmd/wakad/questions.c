#include "cmd/wakad/questions.h"

/* Counted (GRcBox): by its handle, and by each question under way. */
struct questions {
    uv_idle_t turn;
    GHashTable *asker_of_user;
    GQueue due; /* Askers with no question under way. */
    void (*pass_on)(void *data, struct pending_request *pending);
    void *data;
};

struct asker {
    struct questions *questions;
    char *user;
    GQueue waiting;

    /* Where the answer to the question under way is to go. */
    void (*deliver)(void *origin, const Waka__Reply *reply);
    void *origin;
};

static void free_asker(void *data)
{
    struct asker *asker = data;
    g_free(asker->user);
    g_free(asker);
}

static void clear_questions(void *data)
{
    g_hash_table_unref(((struct questions *)data)->asker_of_user);
}

static void take_fair_queue(uv_idle_t *turn);

/* The next one is passed on later, as an answer may come from a connection that is closing. */
static void on_answer(void *data, const Waka__Reply *reply)
{
    struct asker *asker = data;
    struct questions *questions = asker->questions;
    asker->deliver(asker->origin, reply);
    if (!uv_is_closing((uv_handle_t *)&questions->turn)) {
        g_queue_push_tail(&questions->due, asker);
        uv_idle_start(&questions->turn, take_fair_queue);
    }
    g_rc_box_release_full(questions, clear_questions);
}

static struct pending_request *next_wanted(GQueue *waiting)
{
    struct pending_request *pending;
    while ((pending = g_queue_pop_head(waiting)) && pending->is_abandoned &&
           pending->is_abandoned(pending->origin))
        pending_refuse(pending, WAKA__STATUS__STATUS_UNAVAILABLE, "the asker has gone");
    return pending;
}

static void take_turn(struct asker *asker)
{
    struct questions *questions = asker->questions;
    struct pending_request *pending = next_wanted(&asker->waiting);
    if (!pending) {
        g_hash_table_remove(questions->asker_of_user, asker->user);
        return;
    }
    asker->deliver = pending->deliver;
    asker->origin = pending->origin;
    pending->deliver = on_answer;
    pending->origin = asker;
    pending->is_abandoned = NULL;
    g_rc_box_acquire(questions);
    questions->pass_on(questions->data, pending);
}

static void take_fair_queue(uv_idle_t *turn)
{
    struct questions *questions = turn->data;
    uv_idle_stop(turn);
    for (unsigned count = questions->due.length; count > 0; count--)
        take_turn(g_queue_pop_head(&questions->due));
}

static void refuse_waiting(void *user, void *asker, void *unused)
{
    pending_refuse_all(&((struct asker *)asker)->waiting, WAKA__STATUS__STATUS_UNAVAILABLE,
                       "this replica is stopping");
}

void questions_take(struct questions *questions, struct pending_request *pending)
{
    struct asker *asker = g_hash_table_lookup(questions->asker_of_user, pending->caller->user);
    if (asker) {
        g_queue_push_tail(&asker->waiting, pending);
        return;
    }
    asker = g_new(struct asker, 1);
    *asker = (struct asker){questions, g_strdup(pending->caller->user)};
    g_hash_table_insert(questions->asker_of_user, asker->user, asker);
    g_queue_push_tail(&asker->waiting, pending);
    take_turn(asker);
}

struct questions *questions_new(uv_loop_t *loop,
                                void (*pass_on)(void *data, struct pending_request *pending),
                                void *data)
{
    struct questions *questions = g_rc_box_new0(struct questions);
    questions->asker_of_user = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_asker);
    questions->pass_on = pass_on;
    questions->data = data;
    uv_idle_init(loop, &questions->turn);
    questions->turn.data = questions;
    return questions;
}

static void on_closed(uv_handle_t *turn)
{
    g_rc_box_release_full(turn->data, clear_questions);
}

void questions_close(struct questions *questions)
{
    uv_close((uv_handle_t *)&questions->turn, on_closed);
    g_queue_clear(&questions->due);
    g_hash_table_foreach(questions->asker_of_user, refuse_waiting, NULL);
}
