#include "cmd/lib/submit/host_options.h"

static void set_list(struct submission *submission, const char *value, bool is_excluded)
{
    struct arena *arena = submission->cli->arena;
    Waka__ResourceRequest *request = submission->request;
    Waka__HostFilter *filter = request->host_filter ?: arena_message(arena, waka__host_filter);
    char *list = g_strdelimit(arena_printf(arena, "%s", value), ":+|", ',');
    *(is_excluded ? &filter->excluded : &filter->allowed) = list;
    request->host_filter = *filter->allowed || *filter->excluded ? filter : NULL;
}

bool host_options_allow(struct submission *submission, const char *value, GError **error)
{
    set_list(submission, value, false);
    return true;
}

bool host_options_exclude(struct submission *submission, const char *value, GError **error)
{
    set_list(submission, value, true);
    return true;
}
