/* Tells users of their jobs through the site's mail program. A thread of its own runs the program,
 * one message at a time, so that a slow one holds up nothing but mail. Users take turns. A message
 * is tried once, unless the leader is lost before it has recorded that. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

struct mailer;

struct mailer *mailer_new(void);

/* Gives what is left a moment to go. */
void mailer_free(struct mailer *mailer);

/* On the leader, as often as it likes: takes the new letters from the mail queue. Returns the
 * numbers (uint64_t) of those in it that have been tried, in an array to free; or NULL if there are
 * none.
 */
GArray *mailer_work(struct mailer *mailer, const struct model *model);

/* Leaves the letters that it has taken, and not begun, to the next leader. */
void mailer_end_term(struct mailer *mailer);

/* Takes each event of a committed entry, on the leader alone, for a cluster that has no outbox. */
void mailer_hear(struct mailer *mailer, const struct model *model, GTimeZone *zone,
                 const Waka__Event *event);
