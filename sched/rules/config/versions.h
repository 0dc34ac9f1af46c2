/* The numbered versions of the configuration, as rows of the model. */
#pragma once

#include "sched/model/draft.h"

/* The oldest go when there are more than this, or more bytes of them. */
#define CONFIG_VERSIONS_MAX 100
#define CONFIG_HISTORY_BYTES_MAX (16 << 20)

/* NULL if it is not kept. The number 0 is the version in force. */
const Waka__ConfigVersion *config_version(const struct model *model, uint64_t number);

/* `expected` may be NULL; `number` is the version in force. */
bool config_check_expected(const Waka__ExpectedVersion *expected, uint64_t number, GError **error);

/* A new reference to the zone that the version in force puts the cluster in. */
GTimeZone *config_zone(const struct model *model, GTimeZone *fallback);

/* Makes a copy of a sound `version` the one in force, with the next number, which it returns, and
 * the draft's actor and time. Standing reservations follow in the same draft. */
uint64_t config_put_version(struct draft *draft, const Waka__ConfigVersion *version);
