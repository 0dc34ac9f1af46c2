#include "cmd/lib/submit/indices.h"

#include <string.h>

#include "sched/model/array.h"

struct stretch {
    guint64 first, last, step;
};

static bool read_index(const char *text, guint64 min, guint64 *index)
{
    return g_ascii_string_to_unsigned(text, 10, min, JOB_INDEX_MAX, index, NULL);
}

/* `FIRST[-LAST[:STEP]]`. */
static bool read_stretch(const char *text, struct stretch *stretch, GError **error)
{
    g_autofree char *first = g_strstrip(g_strdup(text));
    char *last = first;
    strsep(&last, "-");
    char *step = last;
    strsep(&step, ":");
    if (!read_index(first, 0, &stretch->first) || !read_index(last ?: first, 0, &stretch->last) ||
        !read_index(step ?: "1", 1, &stretch->step))
        return fail_usage(error, "'%s' is not like 4, 1-10 or 1-99:2, with indices from 0 to %u",
                          text, JOB_INDEX_MAX);
    return stretch->first <= stretch->last ||
           fail_usage(error, "the range '%s' ends before it begins", text);
}

static int compare_stretches(const void *left, const void *right)
{
    return (int)((const struct stretch *)left)->first - (int)((const struct stretch *)right)->first;
}

Waka__Ranges *indices_parse(struct arena *arena, const char *text, GError **error)
{
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", -1);
    for (char **item = items; *item; item++) {
        struct stretch stretch;
        if (!read_stretch(*item, &stretch, error))
            return NULL;
        if (stretch.step == 1)
            g_array_append_val(stretches, stretch);
        for (guint64 index = stretch.first;
             stretch.step > 1 && index <= stretch.last && stretches->len <= ARRAY_RANGES_MAX;
             index += stretch.step)
            g_array_append_val(stretches, ((struct stretch){index, index, 1}));
        if (stretches->len > ARRAY_RANGES_MAX)
            return fail_usage_null(error, "there are more separate ranges than the limit of %d",
                                   ARRAY_RANGES_MAX);
    }
    g_array_sort(stretches, compare_stretches);
    Waka__Ranges *ranges = arena_message(arena, waka__ranges);
    for (unsigned i = 0; i < stretches->len; i++) {
        struct stretch stretch = g_array_index(stretches, struct stretch, i);
        ranges_append(arena, ranges, stretch.first, stretch.last);
    }
    return ranges;
}

bool indices_parse_array(struct arena *arena, const char *text, Waka__ArraySpec *array,
                         GError **error)
{
    array->step = 1;
    array->offset = 0;
    if (strchr(text, ','))
        return (array->places = indices_parse(arena, text, error));
    struct stretch stretch;
    if (!read_stretch(text, &stretch, error))
        return false;
    array->step = stretch.step;
    array->offset = stretch.first % stretch.step;
    array->places = ranges_of(arena, stretch.first / stretch.step,
                              (stretch.last - array->offset) / stretch.step);
    return true;
}
