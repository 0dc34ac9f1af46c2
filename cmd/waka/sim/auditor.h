/* Checks the design's invariants after each entry, with code that shares nothing with the pass. */
#pragma once

#include "sched/model/model.h"
#include "sched/model/moment.h"

struct auditor *auditor_new(void);
void auditor_free(struct auditor *auditor);

/* After each pass and before its plan, if it has one. `page` is the whole queue, as the pass
 * describes it. Returns false as auditor_check() does. */
bool auditor_see_queue(struct auditor *auditor, const struct model *model, struct moment moment,
                       const Waka__WaitingPage *page, bool has_plan, GError **error);

/* The plan did not fit in one entry, so the stored priority reservations may lag behind it. */
void auditor_see_plan_cut(struct auditor *auditor);

/* Each record of an entry, before the model takes it. */
void auditor_see(struct auditor *auditor, const struct model *model, struct key key,
                 const void *record);

/* Once the model has the whole entry. Only starts that were `planned` must obey policy, since an
 * administrator may override it. The error names the invariant and the job. */
bool auditor_check(struct auditor *auditor, const struct model *model, struct moment moment,
                   bool planned, GError **error);
