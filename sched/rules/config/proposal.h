/* The text that a request would put in force, and its parse.
 *
 * A proposal holds all that it needs, so a server can have another thread parse it before the rule
 * runs, and hand it over as the draft's `prepared`. The rule parses for itself if there is none, or
 * if the text has changed since. */
#pragma once

#include "sched/model/call.h"

/* `request` is an apply, a plan, a rollback, a change or an edit of an account. A rollback to a
 * version that is not kept proposes one with no files. */
struct config_proposal *config_proposal_new(const struct model *model,
                                            const Waka__ConfigRequest *request);
void config_proposal_free(struct config_proposal *proposal);

/* The slow part, which may run on any thread. */
void config_proposal_parse(struct config_proposal *proposal);

/* For the rules. Sets `version` to the text that the call would put in force, which points into its
 * arena, its request and the model. Returns the parse, with its warnings; NULL if it has errors or
 * is too large. */
struct config *config_proposal_read(const struct call *call, Waka__ConfigVersion *version,
                                    GError **error);
