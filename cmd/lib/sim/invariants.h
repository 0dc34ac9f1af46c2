/* Checks the design's invariants after each entry, with code that shares nothing with the pass. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

struct invariants *invariants_new(struct arena *arena);

/* After each pass and before its plan, if it has one. `page` is the whole queue, as the pass
 * describes it. Returns false as invariants_check() does. */
bool invariants_see_queue(struct invariants *invariants, const struct model *model,
                          struct moment moment, const Waka__WaitingPage *page, bool has_plan,
                          GError **error);

/* The plan did not fit in one entry, so the stored priority reservations may lag behind it. */
void invariants_see_plan_cut(struct invariants *invariants);

/* A backup is made of the model as it is now; and the model has gone back to that. */
void invariants_see_backup(struct invariants *invariants);
void invariants_see_restore(struct invariants *invariants);

/* Each record of an entry, before the model takes it. */
void invariants_see(struct invariants *invariants, const struct model *model, struct key key,
                    const void *record);

/* Once the model has the whole entry. Only starts that were `planned` must obey policy, since an
 * administrator may override it. The error names the invariant and the job. */
bool invariants_check(struct invariants *invariants, const struct model *model,
                      struct moment moment, bool planned, GError **error);
