#include "sched/jobs/outbox.h"

#include "sched/config/config.h"
#include "sched/jobs/letter.h"

const Waka__Letter *outbox_next(const struct model *model, uint64_t *number)
{
    struct key key = KEY(LETTER, *number, "");
    const Waka__Letter *letter = model_next(model, &key);
    if (letter)
        *number = key.number;
    return letter;
}

/* Letters go in order, so those that wait have consecutive numbers. */
static uint64_t count_waiting(const struct model *model)
{
    uint64_t first = 0;
    return outbox_next(model, &first) ? model->cluster->last_letter - first + 1 : 0;
}

static void put_letter(struct draft *draft, const Waka__Letter *letter)
{
    Waka__Cluster cluster = *draft->model->cluster;
    draft_put(draft, KEY(LETTER, ++cluster.last_letter, ""), letter);
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
}

void outbox_fill(struct draft *draft)
{
    const struct model *model = draft->model;
    if (!model->config->mail_program || !outbox_exists(model))
        return;
    unsigned dropped = 0;
    const Waka__Event *event;
    for (unsigned i = 0; (event = draft_event_at(draft, i)); i++) {
        g_autoptr(Arena) arena = arena_new();
        const Waka__Letter *letter = letter_about(arena, model, draft->moment.zone, event);
        if (letter && count_waiting(model) < OUTBOX_LETTERS_MAX)
            put_letter(draft, letter);
        else if (letter)
            dropped++;
    }
    if (dropped)
        draft_event(draft, "mail.dropped", model->cluster->name,
                    "%u messages, since %d are waiting for the mail program", dropped,
                    OUTBOX_LETTERS_MAX);
}

bool outbox_has_sent(const struct model *model, uint64_t number)
{
    uint64_t first = 0;
    return outbox_next(model, &first) && first <= number;
}

void outbox_drop_sent(struct draft *draft, uint64_t number)
{
    for (uint64_t each = 0; outbox_next(draft->model, &each) && each <= number;)
        draft_delete(draft, KEY(LETTER, each, ""));
}
