#include "sched/config/quota_set.h"

#include <string.h>

static void note(void *said, unsigned line, bool fatal, const char *message)
{
    g_string_append_printf(said, "%u %s: %s\n", line, fatal ? "error" : "warning", message);
}

static void reads_a_set_as_people_save_it(void)
{
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(Arena) arena = arena_new();
    struct quota_set *set =
        quota_set_parse(arena,
                        "{\r\n\tNAME big # ours\r\n\r\n Enabled TRUE\r\n limit users {a, b} \\\r\n"
                        "  hosts {*} TO Slots = $num_proc*2-1, h_vmem=2G,lic=3\r\n}",
                        "q", 10, (struct quota_listener){note, said});
    g_assert_cmpstr(said->str, ==, "");

    const struct quota_rule *rule = set->rules->pdata[0];
    const struct quota_limit *limits = (void *)rule->limits->data;
    g_assert_true(set->enabled && rule->filters[QUOTA_USERS].each);
    g_assert_cmpstr(rule->place, ==, "q:14");
    g_assert_cmpstr(rule->filters[QUOTA_USERS].entries[1], ==, "b");
    g_assert_true(limits[0].per_processor == 2 && limits[0].constant == -1);
    g_assert_true(limits[1].resource == QUOTA_MEMORY && limits[1].constant == 2048);
    g_assert_true(limits[2].resource == QUOTA_GRES && limits[2].constant == 3);
}

static void names_the_line_at_fault(void)
{
    static const char *const cases[][2] = {
        {"limit users a", "4 error: a rule ends"},
        {"limit user a to slots=1", "4 error: expected name, users"},
        {"limit users {a to slots=1", "4 error: the braces"},
        {"limit users a,,b to slots=1", "4 error: a name is missing"},
        {"limit to slots=many", "4 error: `many` is not an amount"},
        {"limit to slots=$num_proc", "4 error: `slots=$num_proc` needs"},
        {"limit name x to slots=1\nlimit name x to slots=2", "5 error: this set already"},
        {"limit to h_rt=1:00:00", "4 warning: a quota on h_rt"},
        {"", "1 error: the quota set s has no `limit`"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) said = g_string_new(NULL);
        g_autofree char *text = g_strdup_printf("{\nname s\nenabled true\n%s\n}", cases[i][0]);
        g_autoptr(Arena) arena = arena_new();
        struct quota_set *set =
            quota_set_parse(arena, text, "q", 1, (struct quota_listener){note, said});
        g_assert_cmpint(set == NULL, ==, strstr(cases[i][1], "error") != NULL);
        g_assert_cmpstr(g_string_truncate(said, strlen(cases[i][1]))->str, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/quota-set/reads-a-set-as-people-save-it", reads_a_set_as_people_save_it);
    g_test_add_func("/quota-set/names-the-line-at-fault", names_the_line_at_fault);
    return g_test_run();
}
