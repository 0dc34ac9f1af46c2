/* What a configuration's text comes to. */
#include "proto/message.h"
#include "sched/config/acl.h"
#include "sched/config/describe.h"
#include "sched/config/diff.h"
#include "sched/config/parse.h"
#include "sched/rules/config/versions.h"

#define HOUR_S 3600

static struct config *sound(const char *text)
{
    struct config *config = config_of_text(text);
    g_autoptr(GError) error = NULL;
    config_is_sound(config, &error);
    g_assert_no_error(error);
    return config;
}

static const struct limit *job_limit(const struct config *config, const char *user)
{
    return &config_credential(config, CREDENTIAL_USER, user)->running[MEASURE_JOBS];
}

static void default_fills_in_wherever_it_stands(void)
{
    g_autoptr(Config) config = sound("USERCFG[ann] PRIORITY=5\n"
                                     "USERCFG[bob] MAXJOB=9\n"
                                     "USERCFG[eve] MAXJOB=NONE\n"
                                     "USERCFG[joe] MAXJOB=7\n"
                                     "USERCFG[joe] MAXJOB=0 MAXRSV=0\n"
                                     "usercfg[default] maxjob=2,4 QDEF=low\n");
    g_assert_cmpint(job_limit(config, "ann")->soft, ==, 2);
    g_assert_cmpint(job_limit(config, "stranger")->hard, ==, 4);
    g_assert_cmpstr(job_limit(config, "ann")->origin, ==, "USERCFG[DEFAULT] at waka.cfg:6");
    g_assert_cmpint(job_limit(config, "bob")->soft, ==, 9);
    g_assert_false(job_limit(config, "eve")->set);
    g_assert_cmpint(job_limit(config, "joe")->hard, ==, 4);
    g_assert_false(job_limit(config, "")->set);
    g_assert_true(config_credential(config, CREDENTIAL_USER, "joe")->bookings.set);
    g_assert_cmpstr(config_credential(config, CREDENTIAL_USER, "bob")->default_qos, ==, "low");
}

static void old_keys_set_the_same_fields(void)
{
    g_autoptr(Config) config = sound("SMAXJOBPERUSERCOUNT 2\nMAXJOBPERUSERCOUNT 6\n"
                                     "SRSTARTTIME[test] 8:00:00\nSRENDTIME[test] 17:00\n"
                                     "SRDAYS[test] MON TUE\nSRUSERLIST[test] ann bob\n"
                                     "SRMAXTIME[test] 1:00:00\nSRMAXTIME[test] 0:30:00\n"
                                     "SRCFG[test] TASKCOUNT=20 CLASSCFG=batch\n");
    g_assert_cmpint(job_limit(config, "ann")->soft, ==, 2);
    g_assert_cmpint(job_limit(config, "ann")->hard, ==, 6);
    g_assert_cmpuint(config->standing->len, ==, 1);
    const struct standing_reservation *test = config->standing->pdata[0];
    g_assert_cmpint(test->start_s, ==, 8 * HOUR_S);
    g_assert_cmpint(test->end_s, ==, 17 * HOUR_S);
    g_assert_cmpuint(test->days, ==, 0x06);
    g_autofree char *acl = acl_format(test->acl);
    g_assert_cmpstr(acl, ==, "USER==ann+ USER==bob+ CLASS==batch+ DURATION<=00:30:00+*");
}

static void windows_may_cross_the_end_of_their_period(void)
{
    static const struct {
        const char *attributes;
        int start_h, end_h;
    } cases[] = {
        {"", 0, 24},
        {"STARTTIME=22:00 ENDTIME=6:00", 22, 30},
        {"STARTTIME=22:00 ENDTIME=0:00", 22, 24},
        {"PERIOD=WEEK STARTTIME=1:08:00:00 ENDTIME=5:17:00:00", 32, 137},
        {"WSTARTTIME=5:17:00:00 WENDTIME=1:08:00:00 PERIOD=WEEK", 137, 200},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("SRCFG[a] HOSTLIST=ALL ", cases[i].attributes, NULL);
        g_autoptr(Config) config = sound(text);
        const struct standing_reservation *standing = config->standing->pdata[0];
        g_assert_cmpint(standing->start_s, ==, cases[i].start_h * HOUR_S);
        g_assert_cmpint(standing->end_s, ==, cases[i].end_h * HOUR_S);
    }
}

static void flags_of_one_attribute_leave_the_others(void)
{
    g_autoptr(Config) config = sound("SRCFG[a] ACCESS=DEDICATED FLAGS=SPACEFLEX\n"
                                     "SRCFG[a] FLAGS=BYNAME\n"
                                     "QOSCFG[q] QFLAGS=NOBF JOBFLAGS=SPAN QFLAGS=preemptor\n");
    const struct standing_reservation *standing = config->standing->pdata[0];
    g_assert_cmpuint(standing->flags, ==,
                     RESERVATION_FLAG(BYNAME) | RESERVATION_FLAG(DEDICATEDRESOURCE));
    g_assert_cmpuint(config_credential(config, CREDENTIAL_QOS, "q")->flags, ==,
                     FLAG_SPAN | FLAG_PREEMPTOR);
}

static void node_lines_override_the_agent(void)
{
    g_autoptr(Config) config =
        sound("NODECFG[n[1-2]] PARTITION=gpu GRES=gpus:4 FEATURES=big\n"
              "NODECFG[DEFAULT] MAXPROC=6 PRIORITYF='2 * APROCS - JOBCOUNT*.5'\n"
              "NODECFG[GLOBAL] GRES=a:1,b:2\nNODECFG[GLOBAL] GRES=a:8\n");
    Waka__Resources reported = WAKA__RESOURCES__INIT;
    reported.procs = 8;
    reported.memory_mb = 100;
    Waka__Node node = WAKA__NODE__INIT;
    node.name = "N2.example.org";
    node.resources = &reported;
    scoped_message const Waka__NodeProfile *profile = config_profile_node(config, &node);
    g_assert_cmpstr(profile->partition, ==, "gpu");
    g_assert_cmpstr(profile->features[0], ==, "big");
    g_assert_cmpuint(profile->capacity->procs, ==, 6);
    g_assert_cmpuint(profile->capacity->memory_mb, ==, 100);
    g_assert_cmpuint(profile->capacity->gres[0]->count, ==, 4);
    g_assert_cmpstr(config_node(config, "n3")->partition, ==, "DEFAULT");
    g_assert_cmpfloat(config_node(config, "n1")->formula.weights[NODE_TERM_FREE_PROCS], ==, 2);
    g_assert_cmpfloat(config_node(config, "n3")->formula.weights[NODE_TERM_JOBS], ==, -0.5);
    g_assert_cmpint(config_token_count(config, "a"), ==, 8);
    g_assert_cmpint(config_token_count(config, "b"), ==, 2);
    g_assert_cmpint(config_token_count(config, "c"), ==, -1);
}

static void a_qos_is_in_the_first_bucket_that_takes_it(void)
{
    g_autoptr(Config) numbered = sound("RESERVATIONQOSLIST[0] high\nRESERVATIONDEPTH[1] 3\n"
                                       "RESERVATIONQOSLIST[1] high low\n");
    g_assert_cmpint(config_bucket_of(numbered, "high"), ==, 0);
    g_assert_cmpint(config_bucket_of(numbered, "low"), ==, 1);
    g_assert_cmpint(config_bucket_of(numbered, "other"), ==, -1);
    g_autoptr(Config) named = sound("RESERVATIONDEPTH[big] 4\nRESERVATIONQOSLIST[big] high\n");
    g_assert_cmpint(named->booking.buckets[config_bucket_of(named, "high")].depth, ==, 4);
    g_assert_cmpint(named->booking.buckets[config_bucket_of(named, "low")].depth, ==, 1);
}

static void administrators_are_listed_in_either_spelling(void)
{
    g_autoptr(Config) config = sound("ADMINCFG[1] USERS=root,ann\nADMIN3 all\nADMINHOSTS head\n");
    g_assert_true(config_lists_admin(config, 1, "ann"));
    g_assert_false(config_lists_admin(config, 1, "Ann"));
    g_assert_false(config_lists_admin(config, 2, "ann"));
    g_assert_true(config_lists_admin(config, 3, "anybody"));
    g_assert_true(config_is_admin_host(config, "head.example.org"));
    g_assert_false(config_is_admin_host(config, "header"));
}

static void untidy_text_reads_as_clean_text(void)
{
    static const char *const untidy[] = {
        "\357\273\277DEFERTIME 60\r\nUSERCFG[ann] MAXJOB=2 QLIST=a,b\r\n",
        "DEFERTIME 60\rUSERCFG[ann] MAXJOB=2 QLIST=a,b",
        "\tdefertime\t=\t60  \n\n  usercfg [ ann ]\xc2\xa0maxjob = 2 qlist=a, b # caf\xe9\n",
        "DEFERTIME=00:01:00\nUSERCFG[ann] \\ # why\n  # more\n MAXJOB=2 QLIST=a,\\\n   b\n",
    };
    g_autoptr(Config) clean = sound("DEFERTIME 60\nUSERCFG[ann] MAXJOB=2 QLIST=a,b\n");
    g_autofree char *wanted = config_describe(clean, false);
    for (size_t i = 0; i < G_N_ELEMENTS(untidy); i++) {
        g_autoptr(Config) config = sound(untidy[i]);
        g_autofree char *settings = config_describe(config, false);
        g_assert_cmpstr(settings, ==, wanted);
    }
}

/* A version of one file, which lasts as long as the block that it is in. */
#define VERSION_OF(content)                                                                        \
    (&(Waka__ConfigVersion){PROTOBUF_C_MESSAGE_INIT(&waka__config_version__descriptor),            \
                            .n_files = 1,                                                          \
                            .files = (Waka__ConfigFile *[]){&(Waka__ConfigFile){                   \
                                PROTOBUF_C_MESSAGE_INIT(&waka__config_file__descriptor), "f",      \
                                binary_of_string(content)}},                                       \
                            .cause = ""})

static void a_diff_has_only_the_lines_that_changed(void)
{
    g_autofree char *diff =
        config_diff(VERSION_OF("a\nb\nc\nd\ne\n"), VERSION_OF("a\nx\nc\ne\nf\n"));
    g_assert_cmpstr(
        diff, ==,
        "--- f\n+++ f\n@@ -2,1 +2,1 @@\n-b\n+x\n@@ -4,1 +3,0 @@\n-d\n@@ -5,0 +5,1 @@\n+f\n");
    g_autofree char *none = config_diff(VERSION_OF("a\r\nb"), VERSION_OF("a\nb\n"));
    g_assert_cmpstr(none, ==, "");
}

static void only_the_newest_versions_are_kept(void)
{
    g_autoptr(Model) model = model_new();
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(Draft) draft = draft_new(model, (struct moment){1, zone}, (struct blob_reader){0});
    for (int i = 0; i < CONFIG_VERSIONS_MAX + 2; i++)
        config_put_version(draft, VERSION_OF("DEFERCOUNT 3"));
    g_assert_null(config_version(model, 2));
    g_assert_nonnull(config_version(model, 3));
    g_assert_cmpint(model->config->defer_count, ==, 3);
}

/* Under the sanitizers, this finds what a truncated or garbled line makes the parser misread. */
static void damaged_text_is_read_to_the_end(void)
{
    static const char text[] =
        "SRCFG[a] HOSTLIST=n[1-4],^m.*$ RESOURCES=PROCS:2 DAYS=MON USERLIST=!a\n"
        "NODECFG[n[1-2]] PRIORITYF='-1*AMEM' GRES=x:1\nFSPOLICY DEDICATEDPS%\n"
        "USERCFG[u] MAXJOB=1,2 FSTARGET=5+ PLIST=a& \\\n QDEF=q\n"
        "{\n name s\n limit users {*} to slots=4\n}\n#INCLUDE x\nDEFERTIME x\n";
    static const char damage[] = "[]=,:\\'\"#{} \n\xff*-";
    for (size_t at = 0; at < strlen(text) - strlen("\nDEFERTIME x\n") - 12; at++) {
        g_autofree char *copy = g_strdup(text);
        copy[at] = damage[g_test_rand_int_range(0, sizeof damage - 1)];
        g_autoptr(Config) config = config_of_text(copy);
        g_assert_false(config_is_sound(config, NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/default", default_fills_in_wherever_it_stands);
    g_test_add_func("/config/old-keys", old_keys_set_the_same_fields);
    g_test_add_func("/config/windows", windows_may_cross_the_end_of_their_period);
    g_test_add_func("/config/flags", flags_of_one_attribute_leave_the_others);
    g_test_add_func("/config/nodes", node_lines_override_the_agent);
    g_test_add_func("/config/buckets", a_qos_is_in_the_first_bucket_that_takes_it);
    g_test_add_func("/config/admins", administrators_are_listed_in_either_spelling);
    g_test_add_func("/config/untidy", untidy_text_reads_as_clean_text);
    g_test_add_func("/config/diff", a_diff_has_only_the_lines_that_changed);
    g_test_add_func("/config/pruning", only_the_newest_versions_are_kept);
    g_test_add_func("/config/damage", damaged_text_is_read_to_the_end);
    return g_test_run();
}
