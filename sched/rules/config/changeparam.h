/* The lines that `changeparam` has added since a file was last applied. */
#pragma once

#include "sched/config/diagnostics.h"
#include "sched/model/model.h"

/* How the cause of a version begins. The history is read by these words, so they cannot change. */
#define CAUSE_CHANGED "changed "
#define CAUSE_ACCOUNT "account "
#define CAUSE_ROLLED_BACK "rolled back to version "

/* How many there are. They are the last lines of the configuration in force. */
size_t config_count_changes(const struct model *model);

/* Of Waka__ConfigLine: those that set something which `proposed` does not. */
GPtrArray *config_lost_changes(const struct model *model, const struct config *proposed);
