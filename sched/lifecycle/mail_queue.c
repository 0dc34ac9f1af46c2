#include "sched/lifecycle/mail_queue.h"

#include "sched/config/config.h"
#include "sched/lifecycle/mail_text.h"

/* docs/user/jobs.md states the first three. */
enum {
    LETTERS_PER_USER_MAX = 10000,
    LETTERS_MANY = 50000,
    LETTERS_PER_USER_AMONG_MANY_MAX = 10,
    DROPS_PER_ENTRY_MAX = 10000,
};

bool mail_queue_has_room(unsigned users_letters, unsigned all_letters)
{
    return users_letters <
           (all_letters < LETTERS_MANY ? LETTERS_PER_USER_MAX : LETTERS_PER_USER_AMONG_MANY_MAX);
}

const Waka__Letter *mail_queue_next(const struct model *model, uint64_t *number)
{
    struct key key = KEY(LETTER, *number, "");
    const Waka__Letter *letter = model_next(model, &key);
    if (letter)
        *number = key.number;
    return letter;
}

void mail_queue_fill(struct draft *draft)
{
    const struct model *model = draft->model;
    if (!model->config->mail_program || !mail_queue_exists(model))
        return;
    unsigned dropped = 0;
    const Waka__Event *event;
    for (unsigned i = 0; (event = draft_event_at(draft, i)); i++) {
        g_autoptr(Arena) arena = arena_new();
        const Waka__Letter *letter = letter_about(arena, model, draft->moment.zone, event);
        if (letter &&
            mail_queue_has_room(model_holdings(model, letter->user).letters, model->letter_rows)) {
            Waka__Cluster cluster = *model->cluster;
            draft_put(draft, KEY(LETTER, ++cluster.last_letter, ""), letter);
            draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
        } else if (letter) {
            dropped++;
        }
    }
    if (dropped)
        draft_event(draft, EVENT_MAIL_DROPPED, model->cluster->name,
                    "%u messages, whose users have too many waiting for the mail program", dropped);
}

static struct key key_at(const GArray *numbers, unsigned place)
{
    return KEY(LETTER, g_array_index(numbers, uint64_t, place), "");
}

bool mail_queue_has_any(const struct model *model, const GArray *numbers)
{
    for (unsigned i = 0; numbers && i < numbers->len; i++)
        if (model_record(model, key_at(numbers, i)))
            return true;
    return false;
}

void mail_queue_drop(struct draft *draft, const GArray *numbers)
{
    for (unsigned i = 0; numbers && i < MIN(numbers->len, DROPS_PER_ENTRY_MAX); i++)
        if (model_record(draft->model, key_at(numbers, i)))
            draft_delete(draft, key_at(numbers, i));
}
