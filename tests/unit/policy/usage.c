/* The stored usage of credentials. */
#include "sched/policy/usage.h"

#include "proto/message.h"
#include "sched/rules/config/versions.h"

static struct draft *draft_of(struct model *model, GTimeZone *zone)
{
    return draft_new(model, (struct moment){1800000000, zone}, (struct blob_reader){0});
}

/* Returns whether the account has a row afterwards. */
static bool charge(struct model *model, const char *user, const char *account)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.user = (char *)user;
    spec.account = (char *)account;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    struct draft *draft = draft_of(model, NULL);
    status.started_s = draft->moment.now_s - 1;
    usage_charge_cpu(draft, &(struct job){1, &spec, &status}, 1000);
    draft_keep(draft);
    g_autofree char *name = g_strconcat("account:", account, NULL);
    return model_record(model, KEY(USAGE, 0, name));
}

static uint64_t cpu_ms_of(const struct model *model, const char *name)
{
    return ((const Waka__Usage *)model_record(model, KEY(USAGE, 0, name)))->windows[0]->cpu_ms;
}

static void made_up_accounts_fill_only_so_many_rows(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.text = binary_of_string("FSPOLICY UTILIZEDPS\nACCOUNTCFG[chem] PRIORITY=1\n");
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.files = (Waka__ConfigFile *[]){&file};
    version.n_files = 1;
    struct draft *draft = draft_of(model, zone);
    config_put_version(draft, &version);
    draft_keep(draft);

    for (unsigned i = 0; i < 100100; i++) {
        g_autofree char *account = g_strdup_printf("a%u", i);
        charge(model, "ann", account);
    }
    g_assert_cmpuint(model->usage_rows, ==, 100000);
    g_assert_cmpuint(cpu_ms_of(model, "user:ann"), ==, 100100 * 1000);
    g_assert_false(charge(model, "ann", "another"));

    g_assert_true(charge(model, "bob", "chem"));
    g_assert_true(charge(model, "bob", "a7"));
    g_assert_cmpuint(cpu_ms_of(model, "account:a7"), ==, 2000);
    g_assert_cmpuint(cpu_ms_of(model, "user:bob"), ==, 2000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/made_up_accounts_fill_only_so_many_rows",
                    made_up_accounts_fill_only_so_many_rows);
    return g_test_run();
}
