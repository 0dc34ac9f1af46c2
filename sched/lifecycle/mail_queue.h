/* Mail that waits to be sent, as replicated rows, so that it outlives the leader. A message (a
 * `Letter`) is put by the entry whose event calls for it, and deleted some time after the mail
 * program has run. */
#pragma once

#include "sched/model/draft.h"

/* Whether one more letter may wait, beside so many of its user's and so many in all. */
bool mail_queue_has_room(unsigned users_letters, unsigned all_letters);

/* Before format 2 there are no such rows, and the leader keeps its mail in memory. */
static inline bool mail_queue_exists(const struct model *model)
{
    return model_has_format(model, 2);
}

/* Puts the letters that the draft's events call for. Call it once, when nothing more will happen.
 */
void mail_queue_fill(struct draft *draft);

/* The first letter whose number is above `*number`, which it sets; or NULL. */
const Waka__Letter *mail_queue_next(const struct model *model, uint64_t *number);

/* `numbers` holds uint64_t, and may be NULL. Past a bound, the rest are left for the next entry. */
bool mail_queue_has_any(const struct model *model, const GArray *numbers);
void mail_queue_drop(struct draft *draft, const GArray *numbers);
