/* What the parts of a play share: its failures, and its way to write a time. */
#include "cmd/lib/sim/play.h"

#include "cmd/lib/sim/lexer.h"

void play_fail(struct play *play, unsigned line, const char *wanted, const char *got)
{
    struct arena *arena = play->cli->arena;
    struct failure failure = {line, arena_printf(arena, "%s", wanted),
                              arena_printf(arena, "%s", got)};
    g_array_append_val(play->failures, failure);
}

const char *play_time(const struct play *play, int64_t time_s)
{
    return arena_keep(play->cli->arena, span_format(time_s - play->scenario->start.now_s), g_free);
}
