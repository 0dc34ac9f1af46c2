#include "sched/policy/meter.h"

static struct charge random_charge(void)
{
    int64_t start_s = g_test_rand_int_range(0, 40);
    return (struct charge){start_s, start_s + g_test_rand_int_range(1, 20),
                           g_test_rand_int_range(1, 5), CHARGE_BOOKING};
}

static bool fits_in_every_second(const struct meter *meter, struct charge charge, int64_t ceiling)
{
    for (int64_t at_s = charge.start_s; at_s < charge.end_s; at_s++)
        if (meter_load_of(meter, CHARGE_BOOKING, at_s) + meter_weigh(meter, &charge, at_s) >
            ceiling)
            return false;
    return true;
}

static void check_one_charge(struct meter *meter, struct charge charge, int64_t ceiling)
{
    int64_t clash_s;
    g_assert_cmpint(meter_fits(meter, &charge, ceiling, &clash_s), ==,
                    fits_in_every_second(meter, charge, ceiling));

    int64_t earliest_s = meter_earliest(meter, charge, ceiling);
    if (meter_weigh(meter, &charge, charge.start_s) > ceiling) {
        g_assert_cmpint(earliest_s, ==, NEVER_S);
        return;
    }
    for (; !fits_in_every_second(meter, charge, ceiling); charge.end_s++)
        charge.start_s++;
    g_assert_cmpint(earliest_s, ==, charge.start_s);
    meter_add(meter, charge);
}

static void agrees_with_counting_each_second(void)
{
    for (unsigned round = 0; round < 400; round++) {
        struct meter meter = {.declines = round % 2};
        for (unsigned i = 0; i < 30; i++)
            check_one_charge(&meter, random_charge(), meter.declines ? 70 : 8);
        meter_destroy(&meter);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/meter/agrees-with-counting-each-second", agrees_with_counting_each_second);
    return g_test_run();
}
