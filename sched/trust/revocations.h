/* Which certificates and tokens have been taken back. Each check fails with STATUS_DENIED. */
#pragma once

#include "sched/model/model.h"
#include "token.pb-c.h"

bool revocations_check_host(const struct model *model, const char *name, int64_t issued_s,
                            GError **error);
bool revocations_check_token(const struct model *model, const Waka__Token *token, GError **error);
