/* What a revocation covers, and the list of them that agents and clients keep.
 *
 * Whether a certificate or token is older than a revocation is not judged by clocks. The leader
 * gives each revocation a random code, and it covers all that does not carry that code. The
 * authority asks the cluster for the code and signs it into what it issues, which it cannot have
 * done earlier. A name that is revoked again keeps its earlier codes before the new one, so a
 * certificate made afterwards also satisfies a host that has only heard of the first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "trust.pb-c.h"

enum {
    REVOCATION_CODE_DIGITS = 8,
    REVOCATION_CODES_MAX = 8 * REVOCATION_CODE_DIGITS, /* Characters. */
};

/* `revocation` may be NULL. One from format 1 has no code, and goes by `issued_s`. */
bool revocation_covers(const Waka__Revocation *revocation, const char *codes, int64_t issued_s);

/* NULL if there is none, or no list. */
const Waka__Revocation *revocation_find(const Waka__Revocations *list, Waka__Revocation__Kind kind,
                                        const char *name);

/* A message to unref; NULL if the file is missing or damaged. */
const Waka__Revocations *revocations_load(const char *path);

/* Whether a list that a replica has sent should replace `known`, which may be NULL. A replica that
 * lags may send an old one. */
bool revocations_are_news(const Waka__Revocations *sent, const Waka__Revocations *known);

bool revocations_save(const Waka__Revocations *list, const char *path, GError **error);
