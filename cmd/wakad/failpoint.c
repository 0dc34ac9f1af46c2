#include "cmd/wakad/failpoint.h"

#include <glib.h>
#include <signal.h>

void failpoint(const char *name)
{
    static GStrv wanted;
    static int visits;
    if (g_once_init_enter(&wanted))
        g_once_init_leave(&wanted, g_strsplit(g_getenv("WAKA_CRASH_AT") ?: "", ":", 2));
    if (g_strcmp0(wanted[0], name) == 0 && ++visits >= g_ascii_strtoll(wanted[1] ?: "1", NULL, 10))
        raise(SIGKILL);
}
