/* Waka's GError domain; proto/error.h describes it. */
#include "proto/error.h"

#include <errno.h>

G_DEFINE_QUARK(waka_error, waka_error)

void set_errno_error(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, WAKA_ERROR, WAKA__STATUS__STATUS_FAILED, "%s: %s", what, cause);
}

Waka__Status error_status(const GError *error)
{
    return error->domain == WAKA_ERROR ? (Waka__Status)error->code : WAKA__STATUS__STATUS_FAILED;
}
