#include "sched/rules/reservation/describe.h"

#include "sched/config/acl.h"
#include "sched/model/selector.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

#define DAY_S 86400
#define EVERY_DAY 0x7f

static const char *const day_names[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};

char *window_describe_repeats(const Waka__Window *window, const char *weekly)
{
    g_autofree char *opens = duration_format(window->opens_s % DAY_S);
    g_autofree char *closes = duration_format(window->closes_s % DAY_S);
    if (window->period == PERIOD(WEEK))
        return g_strdup_printf("%s%s %s to %s %s", weekly, day_names[window->opens_s / DAY_S % 7],
                               opens, day_names[window->closes_s / DAY_S % 7], closes);
    g_autoptr(GString) days = g_string_new(NULL);
    for (unsigned day = 0; day < 7 && window->days != EVERY_DAY; day++)
        if (window->days & 1U << day)
            g_string_append_printf(days, "%s%s", days->len ? "," : "", day_names[day]);
    return g_strdup_printf("%s %s to %s", days->len ? days->str : "daily", opens, closes);
}

char *window_describe(const Waka__Window *window, GTimeZone *zone)
{
    if (window->period != PERIOD(ONCE))
        return window_describe_repeats(window, "weekly ");
    g_autofree char *start = date_format(window->start_s, zone);
    g_autofree char *end = date_format(window->end_s, zone);
    return window->end_s ? g_strdup_printf("from %s to %s", start, end)
                         : g_strdup_printf("from %s on", start);
}

char *shares_describe(struct shares shares)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    const Waka__Resources *tokens = NULL;
    for (size_t i = 0; i < shares.count; i++)
        if (share_is_global(shares.items[i]))
            tokens = shares.items[i]->resources;
        else
            g_ptr_array_add(hosts, shares.items[i]->node);
    g_autofree char *list = hostlist_compress((const char *const *)hosts->pdata, hosts->len);
    GString *text = g_string_new(shares.count ? list : "nothing");
    for (size_t i = 0; tokens && i < tokens->n_gres; i++)
        g_string_append_printf(text, "%s%s:%u", text->len ? " and " : "", tokens->gres[i]->name,
                               tokens->gres[i]->count);
    return g_string_free(text, FALSE);
}

char *selection_describe(const Waka__Selection *selection)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the hosts %s", *selection->hosts ? selection->hosts : "ALL");
    for (size_t i = 0; i < selection->n_features; i++)
        g_string_append_printf(text, ", the feature %s", selection->features[i]);
    if (*selection->partition)
        g_string_append_printf(text, ", the partition %s", selection->partition);
    if (selection->task) {
        g_autofree char *task = task_format(selection->task);
        g_string_append_printf(text, ", the task %s", task);
    }
    return g_string_free(text, FALSE);
}

char *reservation_describe(const Waka__Reservation *reservation, const char *held, GTimeZone *zone)
{
    g_autofree char *when = window_describe(reservation->window, zone);
    g_autofree char *acl = acl_format(reservation->acl);
    g_autofree char *shortfall = g_strdup_printf(" (%u tasks short)", reservation->tasks_short);
    return g_strdup_printf("holds %s%s %s for %s", held, reservation->tasks_short ? shortfall : "",
                           when, *acl ? acl : "nobody");
}
