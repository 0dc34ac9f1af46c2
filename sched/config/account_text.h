/* Editing an account in the text of a configuration, as a person would.
 *
 * Only the statements that must change are written anew, each on one line and with its comments.
 * The rest of the files stays byte for byte. Adding carol and setting SHARES=2 turns
 *
 *     ACCOUNTCFG[chem]  MEMBERULIST=ann,bob  # Since 2024
 *     ACCOUNTCFG[chem]  MAXPROC=64
 * into
 *     ACCOUNTCFG[chem] MEMBERULIST=ann,bob,carol # Since 2024
 *     ACCOUNTCFG[chem] MAXPROC=64 SHARES=2
 *
 * A name that leaves an account is also taken from its own ALIST. An FSTREE is never edited. */
#pragma once

#include "proto/arena.h"
#include "sched/config/accounts.h"

#define ACCOUNT_CHANGE(kind) WAKA__ACCOUNT_CHANGE__KIND__KIND_##kind

/* The attribute's name as the configuration's record has it, such as MAX.WCLIMIT for maxwclimit. */
const char *account_attribute_name(struct arena *arena, const char *typed);

/* For MEMBERULIST, MEMBERGLIST and MANAGERS, sets `names` to the account's. `account` may be NULL.
 * False for any other attribute. */
bool account_attribute_names(const struct account *account, const char *attribute,
                             struct account_names *names);

/* Replaces files of `version`, which `config` is the reading of. `edit` has those names for its
 * attributes, and changes lists only a name at a time. The last `trailing` lines stay the last. */
void account_text_edit(struct arena *arena, const struct config *config, size_t trailing,
                       const Waka__EditAccount *edit, Waka__ConfigVersion *version);
