/* Waka's one error domain. Its codes are the protocol's statuses, so a refusal travels from a rule
 * to a user's terminal without translation. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base.pb-c.h"

#define WAKA_ERROR waka_error_quark()
GQuark waka_error_quark(void);

/* Sets `error`. Always false, so that a function can `return fail(...)`. */
#define fail(error, status, ...)                                                                   \
    (g_set_error(error, WAKA_ERROR, WAKA__STATUS__STATUS_##status, __VA_ARGS__), false)

/* Sets `error` to "WHAT: the text of errno". */
void set_errno_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define fail_errno(error, ...) (set_errno_error(error, __VA_ARGS__), false)

/* STATUS_FAILED for an error of another domain. */
Waka__Status error_status(const GError *error);
