/* Mail that waits to be sent, as replicated rows, so that it outlives the leader. A letter is put
 * by the entry whose event calls for it, and deleted some time after the mail program has run. */
#pragma once

#include "sched/model/draft.h"

/* Whether one more letter may wait, beside so many of its user's and so many in all. */
bool outbox_has_room(unsigned users_letters, unsigned all_letters);

/* Before format 2 there are no such rows, and the leader keeps its mail in memory. */
static inline bool outbox_exists(const struct model *model)
{
    return model_has_format(model, 2);
}

/* Puts the letters that the draft's events call for. Call it once, when nothing more will happen.
 */
void outbox_fill(struct draft *draft);

/* The first letter whose number is above `*number`, which it sets; or NULL. */
const Waka__Letter *outbox_next(const struct model *model, uint64_t *number);

/* `numbers` holds uint64_t, and may be NULL. Past a bound, the rest are left for the next entry. */
bool outbox_has_any(const struct model *model, const GArray *numbers);
void outbox_drop(struct draft *draft, const GArray *numbers);
