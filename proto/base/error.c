/* Waka's GError domain; proto/error.h describes it. */

#include <errno.h>

#include "proto/base/idioms.h"

G_DEFINE_QUARK(waka_error, waka_error)

void set_errno_error(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    g_autofree char *what = format_varargs(format);
    g_set_error(error, WAKA_ERROR, WAKA__STATUS__STATUS_FAILED, "%s: %s", what, cause);
}

Waka__Status error_status(const GError *error)
{
    return error->domain == WAKA_ERROR ? (Waka__Status)error->code : WAKA__STATUS__STATUS_FAILED;
}
