/* This host's users, as callers with a user, a group and groups. Each is a message to unref.
 * These block for as long as the name service does, and may be called on any thread. */
#pragma once

#include <sys/types.h>

#include "proto/error.h"

/* NULL, with STATUS_DENIED, for a user who has no name. A group without one goes by its number. */
const Waka__Caller *user_by_id(uid_t user, gid_t effective_group, GError **error);

/* NULL if there is no such user. */
const Waka__Caller *user_by_name(const char *name);
