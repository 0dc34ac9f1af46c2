/* Which dates are corrected, for the ways in which a cluster's time can run. */
#include "sched/rules/clock/clock_log.h"

#include "proto/message.h"

enum {
    MINUTE = 60,
    HOUR = 3600,
    DAY = 24 * HOUR,
    YEAR = 365 * DAY,
    PERIODS_MAX = 6,
};

#define START_S INT64_C(1800000000)

/* The cluster is down for a while, and then runs with its clocks wrong by `error_s`. */
struct period {
    int64_t down_s, error_s, length_s;
};

struct cluster {
    struct model *model;
    GBytes *row;
    GArray *stamps_s, *true_s; /* By the entry's index, less one. */
};

static GBytes *read_row(void *cluster, struct key key)
{
    GBytes *row = ((struct cluster *)cluster)->row;
    return row ? g_bytes_ref(row) : NULL;
}

static void make_entry(struct cluster *cluster, int64_t true_s, int64_t error_s)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    int64_t stamp_s = true_s + error_s;
    struct draft *draft = draft_new(cluster->model, (struct moment){stamp_s, zone},
                                    (struct blob_reader){read_row, cluster});
    clock_log_update(draft, cluster->stamps_s->len);
    g_bytes_unref(cluster->row);
    cluster->row = draft_read_bytes(draft, KEY(CLOCK, 0, ""));
    draft_keep(draft);
    g_array_append_val(cluster->stamps_s, stamp_s);
    g_array_append_val(cluster->true_s, true_s);
}

/* The largest error in any corrected date. */
static int64_t error_after(const struct period *periods)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(GArray) stamps_s = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) true_s = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct cluster cluster = {model, NULL, stamps_s, true_s};
    int64_t now_s = START_S;
    for (const struct period *period = periods; period->length_s; period++) {
        now_s += period->down_s;
        for (int64_t end_s = now_s + period->length_s; now_s < end_s; now_s += MINUTE)
            make_entry(&cluster, now_s, period->error_s);
    }

    scoped_message const Waka__ClockLog *log =
        clock_log_read((struct blob_reader){read_row, &cluster});
    int64_t largest_s = 0;
    for (unsigned i = 0; i < stamps_s->len; i++) {
        int64_t date_s = clock_log_entry_date(log, i + 1, g_array_index(stamps_s, int64_t, i));
        largest_s = MAX(largest_s, ABS(date_s - g_array_index(true_s, int64_t, i)));
    }
    g_bytes_unref(cluster.row);
    return largest_s;
}

/* A correction is out by a minute, and by the downtime at its step back. */
static void dates_are_corrected(void)
{
    static const struct {
        const char *story;
        struct period periods[PERIODS_MAX];
        int64_t error_s;
    } cases[] = {
        {"downtime", {{0, 0, HOUR}, {DAY, 0, HOUR}, {HOUR, 0, HOUR}}, 0},
        {"far ahead", {{0, 0, HOUR}, {0, YEAR, HOUR}, {0, 0, HOUR}}, MINUTE},
        {"far behind", {{0, 0, HOUR}, {0, -YEAR, HOUR}, {0, 0, HOUR}}, MINUTE},
        {"ahead for long", {{0, 0, HOUR}, {0, HOUR, DAY}, {0, 0, HOUR}}, MINUTE},
        {"behind for long", {{0, 0, HOUR}, {0, -HOUR, DAY}, {0, 0, HOUR}}, MINUTE},
        {"from the beginning", {{0, YEAR, DAY}, {0, 0, HOUR}}, MINUTE},
        {"ahead after an outage", {{0, 0, HOUR}, {DAY, 2 * HOUR, HOUR}, {0, 0, HOUR}}, MINUTE},
        {"behind until an outage", {{0, 0, HOUR}, {0, -2 * HOUR, HOUR}, {DAY, 0, HOUR}}, MINUTE},
        {"ahead twice over",
         {{0, 0, HOUR}, {0, YEAR, HOUR}, {0, 2 * YEAR, HOUR}, {0, 0, HOUR}},
         2 * MINUTE},
        {"ahead, then behind",
         {{0, 0, DAY}, {0, YEAR, HOUR}, {0, -YEAR, HOUR}, {0, 0, HOUR}},
         3 * MINUTE},
        {"right only in between",
         {{0, 0, HOUR}, {0, YEAR, DAY}, {0, 0, HOUR}, {0, YEAR, DAY}, {0, 0, HOUR}},
         3 * MINUTE},
        {"downtime around it",
         {{0, 0, HOUR}, {DAY, 0, HOUR}, {0, YEAR, HOUR}, {5 * MINUTE, 0, HOUR}, {DAY, 0, HOUR}},
         6 * MINUTE},
        {"downtime, then behind",
         {{0, 0, HOUR}, {3 * HOUR, 0, 10 * MINUTE}, {0, -HOUR, 5 * HOUR}, {0, 0, HOUR}},
         MINUTE},
        {"downtime while behind",
         {{0, 0, HOUR}, {0, -YEAR, HOUR}, {HOUR, -YEAR, HOUR}, {0, 0, HOUR}},
         HOUR + 2 * MINUTE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].story);
        g_assert_cmpint(error_after(cases[i].periods), <=, cases[i].error_s);
    }
}

/* They could as well be the end of a slow drift, and downtime. */
static void steps_far_apart_do_not_cancel(void)
{
    struct period periods[] = {{0, 0, DAY}, {0, -HOUR, 30 * DAY}, {0, 0, HOUR}, {0}};
    g_assert_cmpint(error_after(periods), <=, MINUTE);
    periods[1].length_s = 32 * DAY;
    g_assert_cmpint(error_after(periods), ==, HOUR);
}

static void downtime_does_not_crowd_out_a_correction(void)
{
    struct period periods[400] = {{0, 0, HOUR}, {0, YEAR, HOUR}, {0, 0, HOUR}};
    for (size_t i = 3; i + 1 < G_N_ELEMENTS(periods); i++)
        periods[i] = (struct period){HOUR, 0, MINUTE};
    g_assert_cmpint(error_after(periods), <=, MINUTE);
}

static void a_lost_run_is_not_billed_for_the_jump(void)
{
    Waka__ClockStep steps[] = {{.to_s = START_S},
                               {.after_index = 5, .to_s = START_S + YEAR, .correction_s = -YEAR},
                               {.after_index = 9, .to_s = START_S + DAY}};
    Waka__ClockLog log = {.n_steps = 3,
                          .steps = (Waka__ClockStep *[]){steps, steps + 1, steps + 2}};
    Waka__PastRun run = {.submitted_s = START_S,
                         .started_s = START_S,
                         .ended_s = START_S + YEAR + HOUR,
                         .elapsed_s = YEAR + HOUR};
    clock_log_correct_run(&log, 7, &run);
    g_assert_cmpint(run.started_s, ==, START_S);
    g_assert_cmpint(run.ended_s, ==, START_S + HOUR);
    g_assert_cmpint(run.elapsed_s, ==, HOUR);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dates_are_corrected", dates_are_corrected);
    g_test_add_func("/steps_far_apart_do_not_cancel", steps_far_apart_do_not_cancel);
    g_test_add_func("/downtime_does_not_crowd_out_a_correction",
                    downtime_does_not_crowd_out_a_correction);
    g_test_add_func("/a_lost_run_is_not_billed_for_the_jump",
                    a_lost_run_is_not_billed_for_the_jump);
    return g_test_run();
}
