#include "proto/base/step_path.h"

#include "proto/base/idioms.h"
#include "proto/base/path_pattern.h"

bool step_path_is_for_nodes(const char *pattern)
{
    return *path_pattern_find(pattern, "tnN");
}

char *step_path(const Waka__StepCommand *command, const char *pattern, struct step_path_place place)
{
    g_autoptr(Arena) arena = arena_new();
    struct path_letters letters = {{['s'] = arena_printf(arena, "%u", place.step),
                                    ['t'] = arena_printf(arena, "%u", place.rank),
                                    ['n'] = arena_printf(arena, "%u", place.node),
                                    ['N'] = place.node_name}};
    for (size_t i = 0; i < command->n_patterns; i++) {
        const char *entry = arena_text(arena, command->patterns[i]);
        if (g_ascii_isalpha(*entry))
            letters.of[(int)*entry] = entry + 1;
    }
    letters.of['J'] = arena_printf(arena, "%s.%u", letters.of['j'] ?: "", place.step);
    g_autofree char *path = path_pattern_expand(pattern, &letters);
    return g_build_filename(*path == '/' ? "" : arena_text(arena, command->directory), path, NULL);
}
