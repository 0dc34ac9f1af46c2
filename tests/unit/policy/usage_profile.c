#include "sched/policy/usage_profile.h"
#include "sched/text/moment.h"

static struct charge random_charge(void)
{
    int64_t start_s = g_test_rand_int_range(0, 40);
    return (struct charge){start_s, start_s + g_test_rand_int_range(1, 20),
                           g_test_rand_int_range(1, 5), CHARGE_BOOKING};
}

static bool fits_in_every_second(const struct usage_profile *profile, struct charge charge,
                                 int64_t ceiling)
{
    for (int64_t at_s = charge.start_s; at_s < charge.end_s; at_s++)
        if (profile_load_of(profile, CHARGE_BOOKING, at_s) + profile_weigh(profile, &charge, at_s) >
            ceiling)
            return false;
    return true;
}

static void check_one_charge(struct usage_profile *profile, struct charge charge, int64_t ceiling)
{
    int64_t clash_s;
    g_assert_cmpint(profile_fits(profile, &charge, ceiling, &clash_s), ==,
                    fits_in_every_second(profile, charge, ceiling));

    int64_t earliest_s = profile_earliest(profile, charge, ceiling);
    if (profile_weigh(profile, &charge, charge.start_s) > ceiling) {
        g_assert_cmpint(earliest_s, ==, NEVER_S);
        return;
    }
    for (; !fits_in_every_second(profile, charge, ceiling); charge.end_s++)
        charge.start_s++;
    g_assert_cmpint(earliest_s, ==, charge.start_s);
    profile_add(profile, charge);
}

static void agrees_with_counting_each_second(void)
{
    for (unsigned round = 0; round < 400; round++) {
        struct usage_profile profile = {.declines = round % 2};
        for (unsigned i = 0; i < 30; i++)
            check_one_charge(&profile, random_charge(), profile.declines ? 70 : 8);
        profile_destroy(&profile);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/meter/agrees-with-counting-each-second", agrees_with_counting_each_second);
    return g_test_run();
}
