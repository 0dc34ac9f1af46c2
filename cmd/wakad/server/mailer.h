/* Tells users of their jobs through the site's mail program. A thread of its own runs the program,
 * one message at a time, so that a slow one holds up nothing but mail. A message is tried once. */
#pragma once

#include "sched/model/model.h"
#include "sched/model/moment.h"

struct mailer;

struct mailer *mailer_new(void);

/* Gives what is left a moment to go. */
void mailer_free(struct mailer *mailer);

/* Takes each event of a committed entry, on the leader alone. */
void mailer_hear(struct mailer *mailer, const struct model *model, GTimeZone *zone,
                 const Waka__Event *event);
