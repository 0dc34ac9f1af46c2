/* `waka account add`, `set` and `remove`: who may make an edit, and whether it did what was asked.
 *
 * An edit changes the configuration's text (sched/config/account_text.h), which is then read like
 * any other. Its version also lists the latest such changes, so that `config apply` can stop at a
 * file that was written before them. */
#pragma once

#include "sched/config/account_text.h"
#include "sched/model/call.h"

/* Whether the caller is ADMIN1, or manages the account. Anybody else's edit will be refused. */
bool account_edit_is_plausible(const struct model *model, const Waka__Caller *caller,
                               const Waka__EditAccount *edit);

/* The version in force with the edit made; one with no files if the edit is malformed. */
Waka__ConfigVersion account_edit_version(struct arena *arena, const struct model *model,
                                         const Waka__EditAccount *edit);

/* Before its text is read: the edit's form, the caller's right, and the state of the account. */
bool account_edit_check_request(struct call *call, const Waka__EditAccount *edit, GError **error);

/* `config` is the reading of `version`, which gets its list of changes here. */
bool account_edit_check_result(struct call *call, const Waka__EditAccount *edit,
                               const struct config *config, Waka__ConfigVersion *version,
                               GError **error);

/* Of strings, which the array owns: the commands whose work `proposed` would undo. */
GPtrArray *account_edits_lost(const struct model *model, const struct config *proposed);
