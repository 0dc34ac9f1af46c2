#include "cmd/lib/commands/slurm/text/ids.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/submit/indices.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/model/array.h"
#include "sched/model/job_overview.h"
#include "sched/text/hostlist.h"

#define DIGITS "0123456789"

enum {
    STEPS_SPELT_MAX = 6 /* More indices than this are written as in `1-99:2`. */
};

/* Jobs */

const char *slurm_job_id(struct arena *arena, uint64_t id)
{
    return job_is_member(id) ? arena_printf(arena, "%" PRIu64 "_%u", job_number(id), job_index(id))
                             : arena_printf(arena, "%" PRIu64, id);
}

const char *slurm_indices(struct arena *arena, const Waka__ArraySpec *array,
                          const Waka__Ranges *places)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < ranges_pieces(places); i++) {
        uint32_t first = array_index_at(array, places->bounds[2 * i]),
                 last = array_index_at(array, places->bounds[2 * i + 1] - 1);
        g_string_append_printf(text, "%s%u", i ? "," : "", first);
        if (array->step > 1 && last - first < STEPS_SPELT_MAX * array->step)
            for (uint32_t index = first + array->step; index <= last; index += array->step)
                g_string_append_printf(text, ",%u", index);
        else if (last != first)
            g_string_append_printf(text, array->step > 1 ? "-%u:%u" : "-%u", last, array->step);
    }
    if (array->throttle)
        g_string_append_printf(text, "%%%u", array->throttle);
    return arena_keep(arena, g_string_free(text, false), g_free);
}

const char *slurm_qos_name(const char *qos)
{
    return !*qos || g_str_equal(qos, DEFAULT_NAME) ? "normal" : qos;
}

static bool parse_members(struct arena *arena, char *text, struct slurm_id *id)
{
    guint64 index;
    if (g_ascii_string_to_unsigned(text, 10, 0, JOB_INDEX_MAX, &index, NULL)) {
        id->job = job_member_id(id->job, index);
        return true;
    }
    if (*text != '[' || !g_str_has_suffix(text, "]"))
        return g_str_equal(text, "*");
    text[strcspn(text, "%]")] = '\0';
    return (id->indices = indices_parse(arena, text + 1, NULL));
}

static bool parse_id(struct arena *arena, const char *text, struct slurm_id *id)
{
    char *step = arena_printf(arena, "%s", text);
    char *members = strsep(&step, ".");
    const char *number = strsep(&members, "_");
    id->step = step;
    return g_ascii_string_to_unsigned(number, 10, 1, JOB_NUMBER_MAX, &id->job, NULL) &&
           (!members || parse_members(arena, members, id)) && (!step || *step);
}

/* The items of a list, to free with g_strfreev(). A comma within brackets separates none. */
static char **split_list(const char *text)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    while (*text) {
        size_t length = 0;
        for (bool is_inside = false;
             text[length] && (is_inside || !strchr(", \t\r\n", text[length])); length++)
            is_inside = text[length] == '[' || (is_inside && text[length] != ']');
        g_autofree char *item = g_strndup(text, length);
        if (length)
            g_strv_builder_add(items, item);
        text += MAX(length, 1);
    }
    return g_strv_builder_end(items);
}

bool slurm_ids_parse(struct arena *arena, const char *text, GArray *ids, GError **error)
{
    g_auto(GStrv) items = split_list(text);
    for (char **item = items; *item; item++) {
        struct slurm_id id = {0};
        if (!parse_id(arena, *item, &id))
            return fail_usage(error, "Invalid job id: %s", *item);
        g_array_append_val(ids, id);
    }
    return true;
}

/* Hosts */

const char *slurm_hosts_in_order(struct arena *arena, char *const *names, size_t count)
{
    return arena_keep(arena, hostlist_compress((const char *const *)names, count), g_free);
}

const char *slurm_job_hosts(struct arena *arena, const Waka__JobStatus *status)
{
    size_t count;
    char **names = job_hosts(arena, status, &count);
    return slurm_hosts_in_order(arena, names, count);
}

int slurm_compare_hosts(const char *left, const char *right)
{
    while (*left || *right) {
        size_t digits = strspn(left, DIGITS), other_digits = strspn(right, DIGITS);
        if (digits && other_digits && digits != other_digits)
            return COMPARE(digits, other_digits);
        size_t length = digits && other_digits ? digits : 1;
        int order = strncmp(left, right, length);
        if (order)
            return order;
        left += length;
        right += length;
    }
    return 0;
}

static int compare_names(const void *left, const void *right)
{
    return slurm_compare_hosts(*(char *const *)left, *(char *const *)right);
}

const char *slurm_hosts(struct arena *arena, char *const *names, size_t count)
{
    g_autofree char **sorted = g_memdup2(names, count * sizeof *names);
    if (count)
        qsort(sorted, count, sizeof *sorted, compare_names);
    return slurm_hosts_in_order(arena, sorted, count);
}

char **slurm_hosts_parse(struct arena *arena, const char *text, GError **error)
{
    g_auto(GStrv) items = split_list(text);
    g_autofree char *list = g_strjoinv(",", items);
    g_autoptr(GRegex) lone_number = g_regex_new("\\[(\\d+)\\]", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace(lone_number, list, -1, 0, "\\1", 0, NULL);
    char **names = *plain ? hostlist_expand(plain, error) : g_new0(char *, 1);
    if (!names)
        as_usage_error(error);
    return names ? arena_words(arena, names) : NULL;
}
