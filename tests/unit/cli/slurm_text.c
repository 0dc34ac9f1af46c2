/* Slurm's forms of durations, dates, sizes, job ids and host lists. */
#include "cmd/lib/commands/slurm/text/ids.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/commands/slurm/text/times.h"
#include "proto/base/idioms.h"
#include "sched/text/ranges.h"
#include "sched/text/units.h"

#define REFUSED (-1)

struct number_case {
    const char *text;
    int64_t value;
};

static void a_bare_duration_is_minutes(void)
{
    static const struct number_case cases[] = {
        {"90", 5400},
        {"1:30", 90},
        {"1:2:3", 3723},
        {"2-3", 183600},
        {"2-3:4", 183840},
        {"2-3:4:5", 183845},
        {"0", 0},
        {"", REFUSED},
        {"1:", REFUSED},
        {"1:2:3:4", REFUSED},
        {"1:2-3", REFUSED},
        {"-2", REFUSED},
        {"1h", REFUSED},
        {"1-", REFUSED},
        {"infinite", DURATION_INFINITE_S},
        {"4000000000-0", DURATION_INFINITE_S},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t duration_s = REFUSED;
        slurm_duration_parse(cases[i].text, &duration_s, NULL);
        g_assert_cmpint(duration_s, ==, cases[i].value);
    }
}

static void durations_have_only_the_parts_they_need(void)
{
    g_autoptr(Arena) arena = arena_new();
    static const struct number_case cases[] = {
        {"0:00", 0},       {"0:59", 59},        {"10:00", 600},        {"59:59", 3599},
        {"1:00:00", 3600}, {"23:59:59", 86399}, {"1-00:00:00", 86400},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(slurm_duration_short(arena, cases[i].value), ==, cases[i].text);
    g_assert_cmpstr(slurm_duration(arena, 61), ==, "00:01:01");
    g_assert_cmpstr(slurm_cpu_time(arena, 61005), ==, "01:01.005");
    g_assert_cmpstr(slurm_cpu_time(arena, 3600005), ==, "01:00:00");
}

/* It is 2027-03-10T14:30:00 in the zone. */
static struct moment wednesday(struct arena *arena)
{
    GTimeZone *zone = g_time_zone_new_offset(3600);
    return (struct moment){1804685400, arena_keep(arena, zone, (GDestroyNotify)g_time_zone_unref)};
}

static void dates_are_the_next_or_the_last(void)
{
    static const char *const cases[][3] = {
        {"now", "2027-03-10T14:30:00"},
        {"NOW+90", "2027-03-10T14:31:30"},
        {"now-2days", "2027-03-08T14:30:00"},
        {"now+1week", "2027-03-17T14:30:00"},
        {"16:00", "2027-03-10T16:00:00"},
        {"9:15", "2027-03-11T09:15:00", "2027-03-10T09:15:00"},
        {"12:05am", "2027-03-11T00:05:00", "2027-03-10T00:05:00"},
        {"3:00 PM", "2027-03-10T15:00:00"},
        {"midnight", "2027-03-11T00:00:00", "2027-03-10T00:00:00"},
        {"teatime", "2027-03-10T16:00:00"},
        {"today", "2027-03-10T00:00:00"},
        {"tomorrow", "2027-03-11T00:00:00"},
        {"2026-01-02T03:04", "2026-01-02T03:04:00"},
        {"0102", "2028-01-02T00:00:00", "2027-01-02T00:00:00"},
        {"01/02/26-03:04:05", "2026-01-02T03:04:05"},
        {"2027-02-30", "refused"},
        {"25:00", "refused"},
        {"now+1fortnight", "refused"},
        {"", "refused"},
    };
    g_autoptr(Arena) arena = arena_new();
    struct slurm_calendar calendar = {wednesday(arena)};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t next_s = 0, past_s = 0;
        slurm_date_parse(cases[i][0], calendar.moment, SLURM_NEXT, &next_s, NULL);
        slurm_date_parse(cases[i][0], calendar.moment, SLURM_PAST, &past_s, NULL);
        g_assert_cmpstr(slurm_date(arena, &calendar, next_s, "refused"), ==, cases[i][1]);
        g_assert_cmpstr(slurm_date(arena, &calendar, past_s, "refused"), ==,
                        cases[i][2] ?: cases[i][1]);
    }
}

static void relative_dates_say_less_of_nearer_days(void)
{
    static const struct number_case cases[] = {
        {"14:30:00", 0},  {"Ystday 14:30", -1}, {"Tomorr 14:30", 1},
        {"Tue 14:30", 6}, {"17 Mar 14:30", 7},  {"9 Mar 2028", 365},
    };
    g_autoptr(Arena) arena = arena_new();
    struct slurm_calendar calendar = {wednesday(arena), "relative"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(
            slurm_date(arena, &calendar, calendar.moment.now_s + cases[i].value * 86400, ""), ==,
            cases[i].text);
}

static void a_bare_size_is_mebibytes(void)
{
    static const struct number_case cases[] = {
        {"100", 100},
        {"1k", 1},
        {"1025KB", 2},
        {"2g", 2048},
        {"1T", 1048576},
        {"", REFUSED},
        {"G", REFUSED},
        {"1.5G", REFUSED},
        {"1GiB", REFUSED},
        {"-1", REFUSED},
        {"99999999999T", REFUSED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t size_mb = REFUSED;
        slurm_size_parse(cases[i].text, &size_mb, NULL);
        g_assert_cmpint(size_mb, ==, cases[i].value);
    }
    g_autoptr(Arena) arena = arena_new();
    g_assert_cmpstr(slurm_size(arena, 5480, 0), ==, "5480K");
    g_assert_cmpstr(slurm_size(arena, 16000 << 10, 0), ==, "16000M");
    g_assert_cmpstr(slurm_size(arena, 1536 << 10, 0), ==, "1.50G");
    g_assert_cmpstr(slurm_size(arena, 100 << 10, 'G'), ==, "0.10G");
}

static void ids_name_jobs_members_and_steps(void)
{
    g_autoptr(Arena) arena = arena_new();
    GArray *list = arena_items(arena, struct slurm_id);
    g_assert_true(slurm_ids_parse(arena, "7,8_3.batch 9_[4-5,9%2],,10_*\r\n", list, NULL));
    const struct slurm_id *ids = (void *)list->data;
    g_assert_cmpuint(list->len, ==, 4);
    g_assert_cmpstr(slurm_job_id(arena, ids[1].job), ==, "8_3");
    g_assert_cmpstr(ids[1].step, ==, "batch");
    Waka__ArraySpec array = WAKA__ARRAY_SPEC__INIT;
    array.step = 1;
    g_assert_cmpstr(slurm_indices(arena, &array, ids[2].indices), ==, "4-5,9");
    g_assert_true(ids[0].job == 7 && ids[3].job == 10 && !ids[3].indices);

    static const char *const refused[] = {"0", "x", "-7", "7_", "7.", "7_[]", "7_[2-1]", "7[3]"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_false(slurm_ids_parse(arena, refused[i], list, NULL));
}

static void hosts_sort_by_their_numbers(void)
{
    g_autoptr(Arena) arena = arena_new();
    char **names = slurm_hosts_parse(arena, "n10 n[9]\nn[1-2],a", NULL);
    g_assert_cmpstr(slurm_hosts_in_order(arena, names, 5), ==, "n[10,9,1-2],a");
    g_assert_cmpstr(slurm_hosts(arena, names, 5), ==, "a,n[1-2,9-10]");
    g_assert_null(slurm_hosts_parse(arena, "n[2-1]", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm/reading-durations", a_bare_duration_is_minutes);
    g_test_add_func("/slurm/writing-durations", durations_have_only_the_parts_they_need);
    g_test_add_func("/slurm/reading-dates", dates_are_the_next_or_the_last);
    g_test_add_func("/slurm/relative-dates", relative_dates_say_less_of_nearer_days);
    g_test_add_func("/slurm/sizes", a_bare_size_is_mebibytes);
    g_test_add_func("/slurm/ids", ids_name_jobs_members_and_steps);
    g_test_add_func("/slurm/hosts", hosts_sort_by_their_numbers);
    return g_test_run();
}
