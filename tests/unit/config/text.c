/* Durations, sizes, dates and host lists. */
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

#define REFUSED (-1)

struct number_case {
    const char *text;
    int64_t value;
};

static void assert_text(char *text, const char *wanted)
{
    g_assert_cmpstr(text, ==, wanted);
    g_free(text);
}

static void durations_count_from_seconds_upwards(void)
{
    static const struct number_case cases[] = {
        {"90", 90},
        {"010", 10},
        {"15:00", 900},
        {"144:00:00", 518400},
        {"2:00:00:01", 172801},
        {"infinity", DURATION_INFINITE_S},
        {"4294967296", REFUSED},
        {"", REFUSED},
        {"1:", REFUSED},
        {"-5", REFUSED},
        {"1h", REFUSED},
        {"1:1:1:1:1", REFUSED},
        {"99999999999999999999", REFUSED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t duration_s = REFUSED;
        g_assert_cmpint(duration_parse(cases[i].text, &duration_s, NULL), ==, cases[i].value >= 0);
        g_assert_cmpint(duration_s, ==, cases[i].value);
    }
    assert_text(duration_format(86399), "23:59:59");
    assert_text(duration_format(-86401), "-1:00:00:01");
    assert_text(duration_format(NEVER_S), "INFINITY");
    assert_text(duration_format_hours(518400), "144:00:00");
}

static void sizes_round_up_to_megabytes(void)
{
    static const struct number_case cases[] = {
        {"512", 512},     {"1b", 1},        {"1025kb", 2},   {"14GB", 14336},
        {"1.5g", 1536},   {"1mw", 8},       {"0", 0},        {"gb", REFUSED},
        {"4xb", REFUSED}, {"1e3", REFUSED}, {"-1", REFUSED}, {"9999pb", REFUSED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t size_mb = REFUSED;
        size_parse(cases[i].text, BARE_MEGABYTES, &size_mb, NULL);
        g_assert_cmpint((int64_t)size_mb, ==, cases[i].value);
    }
    uint64_t size_mb;
    g_assert_true(size_parse("2097152", BARE_BYTES, &size_mb, NULL));
    g_assert_cmpuint(size_mb, ==, 2);
    assert_text(size_format(1536), "1536mb");
    assert_text(size_format(16384), "16gb");
}

static void dates_are_read_in_the_zone_given(void)
{
    static const struct {
        bool (*parse)(const char *, struct moment, int64_t *, GError **);
        const char *text, *local;
    } cases[] = {
        {date_parse, "now", "2027-03-13T12:00:00"},
        {date_parse, "8", "2027-03-13T08:00:00"},
        {date_parse, "24:00", "2027-03-14T00:00:00"},
        {date_parse, "17:30_04/02/28", "2028-04-02T17:30:00"},
        {date_parse, "+1:00:00:00", "2027-03-14T13:00:00"}, /* The clocks go forward that night. */
        {date_parse, "2027-12-24T18:00", "2027-12-24T18:00:00"},
        {date_parse, "1804957201", "2027-03-13T12:00:01"},
        {date_parse, "1730", NULL},
        {date_parse, "12:00_02/30", NULL},
        {date_parse_torque, "1300.30", "2027-03-13T13:00:30"},
        {date_parse_torque, "1100", "2027-03-14T11:00:00"},
        {date_parse_torque, "011100", "2027-04-01T11:00:00"},
        {date_parse_torque, "202701021100", "2027-01-02T11:00:00"},
        {date_parse_torque, "110", NULL},
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("America/New_York");
    struct moment moment = {1804957200, zone};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t time_s;
        bool is_read = cases[i].parse(cases[i].text, moment, &time_s, NULL);
        assert_text(is_read ? date_format_iso(time_s, zone) : NULL, cases[i].local);
    }
    assert_text(date_format(moment.now_s - 432000, zone), "Mon Mar  8 12:00:00");
    assert_text(date_format_torque(moment.now_s, zone), "Sat Mar 13 12:00:00 2027");
    assert_text(date_format(NEVER_S, zone), "-");
}

static void names_are_exact_and_patterns_are_not(void)
{
    static const struct {
        const char *list, *host;
        bool here, in_maui;
    } cases[] = {
        {"n1", "n1", true, true},
        {"n1", "N1.example.org", true, true},
        {"n1", "n10", false, true},
        {"n1", "login1", false, true},
        {"n[10-20]", "n20", true, true},
        {"n[10-40]", "n21", true, true},
        {"n[10-20]", "n21", false, true},
        {"n[1-16]", "n7", true, false},
        {"n[1-4,08-12]", "n08", true, false},
        {"n[1-4,08-12]", "n8", false, false},
        {"n[1-4]", "n01", false, false},
        {"r[1-2]n[1-4]", "r2n3", true, true},
        {"n[1-9]$", "login3", true, true},
        {"n[1-9]$", "n10", false, false},
        {"n[123]", "n2", true, true},
        {"^n[0-9]{1,2}$,x", "n42", true, true},
        {"all", "anything", true, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Hostlist) list = hostlist_parse(cases[i].list, NULL);
        g_test_message("%s on %s", cases[i].list, cases[i].host);
        g_assert_cmpint(hostlist_matches(list, cases[i].host), ==, cases[i].here);
        g_assert_cmpint(hostlist_matched_in_maui(list, cases[i].host), ==, cases[i].in_maui);
    }
}

static void costly_lists_meet_a_limit(void)
{
    static const char *const refused[] = {
        "",
        "n[1-100001]",
        "n[1-999]x[1-999]",
        "n[1-99999999999999999999999]",
        "n[4-1]",
        "n[1-4",
        "(a{200}){200}",
        "(n)\\1",
        "a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_null(hostlist_parse(refused[i], NULL));
    /* This one would take a matcher that backtracks for ever. */
    g_autoptr(Hostlist) nested = hostlist_parse("^(a+)+$,n[1-100000]", NULL);
    g_assert_false(hostlist_matches(nested, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"));
    g_assert_true(hostlist_matches(nested, "n100000"));
}

static void compressing_undoes_expanding(void)
{
    static const char *const lists[] = {"n[1-4,7],login1", "n[08-12]",        "n[9-11,011]", "head",
                                        "c-0-[0-10].lan",  "n[1-2]-ib,m[1,3]"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) names = hostlist_expand(lists[i], NULL);
        assert_text(hostlist_compress((const char **)names, g_strv_length(names)), lists[i]);
    }
    g_auto(GStrv) names = hostlist_expand("r[1-2]n[09-10]", NULL);
    assert_text(g_strjoinv(" ", names), "r1n09 r1n10 r2n09 r2n10");
    g_assert_null(hostlist_expand("n.*", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/durations", durations_count_from_seconds_upwards);
    g_test_add_func("/text/sizes", sizes_round_up_to_megabytes);
    g_test_add_func("/text/dates", dates_are_read_in_the_zone_given);
    g_test_add_func("/text/matching", names_are_exact_and_patterns_are_not);
    g_test_add_func("/text/limits", costly_lists_meet_a_limit);
    g_test_add_func("/text/compress", compressing_undoes_expanding);
    return g_test_run();
}
