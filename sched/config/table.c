#include "sched/config/table.h"

#include "sched/text/suggest.h"

bool names_include(const char *names, const char *name)
{
    size_t name_length = strlen(name);
    while (*names) {
        size_t length = strcspn(names, " *");
        bool is_prefix = names[length] == '*';
        if ((is_prefix || length == name_length) && !g_ascii_strncasecmp(names, name, length))
            return true;
        names += length + strspn(names + length, " *");
    }
    return false;
}

const struct parameter *parameter_find(const struct parameter *table, const char *name)
{
    for (; table->names; table++)
        if (names_include(table->names, name))
            return table;
    return NULL;
}

const char *proper_name(struct arena *arena, const char *names)
{
    size_t length = strcspn(names, " ");
    return names[length] ? arena_substring(arena, names, length) : names;
}

struct guess guess_begin(struct config *config, const char *typed)
{
    return (struct guess){config, record_may_suggest(config), g_ascii_strup(typed, -1)};
}

void guess_offer(struct guess *guess, const char *names)
{
    if (!guess->is_affordable)
        return;
    g_auto(GStrv) candidates = g_strsplit(names, " ", -1);
    struct suggestion suggestion = {guess->typed, guess->nearest, guess->distance};
    for (char **candidate = candidates; *candidate; candidate++)
        if (!strchr(*candidate, '*'))
            suggestion_offer(&suggestion, *candidate);
    if (suggestion.nearest != guess->nearest) {
        g_free(guess->nearest);
        guess->nearest = g_strdup(suggestion.nearest);
        guess->distance = suggestion.distance;
    }
}

const char *guess_end(struct guess *guess)
{
    g_free(guess->typed);
    g_autofree char *nearest = guess->nearest;
    return nearest ? arena_printf(guess->config->arena, "; did you mean %s?", nearest) : "";
}
