#include "sched/config/unit.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
#include "sched/config/table.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

static bool means_all(const char *amount)
{
    return names_include("ALL [ALL] -1", amount);
}

static bool parse_count(const char *text, uint32_t *count)
{
    guint64 number;
    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL))
        return false;
    *count = (uint32_t)number;
    return true;
}

#define SEPARATORS ",;:=+ "

/* Steps over it. NULL at the end. */
static char *next_word(struct arena *arena, const char **at)
{
    *at += strspn(*at, SEPARATORS);
    size_t length = strcspn(*at, SEPARATORS);
    *at += length;
    return length ? arena_substring(arena, *at - length, length) : NULL;
}

/* `:TYPE:COUNT` after the name. NULL, and nothing is read, if something else comes. */
static Waka__Gres *take_typed(struct arena *arena, const char *name, const char **at)
{
    const char *next = *at;
    const char *type = *next == ':' ? next_word(arena, &next) : NULL;
    const char *count = type && *next == ':' ? next_word(arena, &next) : NULL;
    if (count && names_include("PROCS PROC MEM GRES GPUS SWAP DISK", type))
        count = NULL;
    Waka__Gres *gres =
        count ? gres_parse(arena, arena_printf(arena, "%s:%s:%s", name, type, count), NULL) : NULL;
    *at = gres ? next : *at;
    return gres;
}

/* A count that is left out is 1. */
static bool add_gres(struct arena *arena, Waka__Task *task, const char *name, const char **at)
{
    Waka__Gres *gres = take_typed(arena, name, at);
    const char *next = *at;
    if (!gres) {
        gres = gres_new(arena, name, 1);
        *at = parse_count(next_word(arena, &next), &gres->count) ? next : *at;
    }
    arena_append(arena, task->resources, gres, gres);
    return true;
}

/* Steps over the amount of one resource. */
static bool take_resource(struct arena *arena, Waka__Task *task, const char *kind, const char **at)
{
    if (names_include("GPUS", kind))
        return add_gres(arena, task, GRES_GPUS, at);
    const char *amount = next_word(arena, at);
    if (!amount)
        return false;
    if (names_include("GRES", kind))
        return add_gres(arena, task, amount, at);
    if (names_include("PROCS PROC", kind)) {
        task->all_procs = means_all(amount);
        return task->all_procs || parse_count(amount, &task->resources->procs);
    }
    if (names_include("MEM", kind)) {
        task->all_memory = means_all(amount);
        return task->all_memory ||
               size_parse(amount, BARE_MEGABYTES, &task->resources->memory_mb, NULL);
    }
    return false;
}

Waka__Task *task_parse(struct arena *arena, const char *text, GError **error)
{
    Waka__Task *task = arena_message(arena, waka__task);
    task->resources = arena_message(arena, waka__resources);
    for (const char *at = text, *kind; (kind = next_word(arena, &at));) {
        if (names_include("SWAP DISK", kind))
            return fail_null(error, UNSUPPORTED, "Waka does not count %s, so it cannot be reserved",
                             kind);
        if (!take_resource(arena, task, kind, &at))
            return fail_null(error, INVALID,
                             "'%s' is not a task such as PROCS:2,MEM:512 or GRES:name:2", text);
    }
    return task_check(task, error) ? task : NULL;
}

bool task_check(const Waka__Task *task, GError **error)
{
    const Waka__Resources *resources = task->resources;
    if (!resources || !(task->all_procs || task->all_memory || resources->procs ||
                        resources->memory_mb || resources->n_gres))
        return fail(error, INVALID, "the task asks for nothing");
    if (resources->n_gres > TASK_GRES_MAX)
        return fail(error, INVALID, "a task may have at most %d generic resources", TASK_GRES_MAX);
    for (size_t i = 0; i < resources->n_gres; i++) {
        const Waka__Gres *gres = resources->gres[i];
        if (!gres->count || !g_utf8_validate(gres->name, -1, NULL))
            return fail(error, INVALID, "a generic resource needs a name and a count of 1 or more");
    }
    return gres_check_distinct(resources->gres, resources->n_gres, error);
}

char *task_format(const Waka__Task *task)
{
    if (!task)
        return g_strdup("PROCS: [ALL]");
    const Waka__Resources *resources = task->resources;
    GString *text = g_string_new(NULL);
    if (task->all_procs)
        g_string_append(text, "PROCS: [ALL]  ");
    else if (resources->procs)
        g_string_append_printf(text, "PROCS: %u  ", resources->procs);
    if (task->all_memory)
        g_string_append(text, "MEM: [ALL]  ");
    else if (resources->memory_mb)
        g_string_append_printf(text, "MEM: %" PRIu64 "M  ", resources->memory_mb);
    for (size_t i = 0; i < resources->n_gres; i++)
        g_string_append_printf(text, "%s: %u  ", resources->gres[i]->name,
                               resources->gres[i]->count);
    return g_strchomp(g_string_free(text, FALSE));
}
