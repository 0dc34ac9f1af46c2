#include "cmd/lib/daemon/settings.h"

#include "tests/unit/scratch.h"

static const char *directory_with(const char *name, const char *text)
{
    const char *directory = scratch_directory();
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return directory;
}

static void a_file_as_people_type_it_is_read_and_saved(void)
{
    const char *directory = directory_with(
        "agent.conf", "\xef\xbb\xbf# mine\r\n [Agent] \r\n\r\nReplicas = a:1 ,[::1]:2;b:3,\r\n"
                      "PROCS=8 \r\ngres = gpus=2\r\nfeatures=ib  big");
    for (int round = 0; round < 2; round++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(AgentSettings) settings = agent_settings_load(directory, &error);
        g_assert_no_error(error);
        g_assert_cmpstrv(settings->replicas, ((const char *[]){"a:1", "[::1]:2", "b:3", NULL}));
        g_assert_cmpstrv(settings->features, ((const char *[]){"ib", "big", NULL}));
        g_assert_cmpuint(settings->procs, ==, 8);
        g_assert_cmpuint(settings->memory_mb, ==, 0);
        g_assert_cmpstr(settings->gres[0]->name, ==, "gpus");
        g_assert_cmpuint(settings->gres[0]->count, ==, 2);
        g_assert_cmpstr(settings->socket, ==, DEFAULT_SOCKET);
        g_assert_true(g_str_has_prefix(settings->spool, directory));
        g_assert_true(agent_settings_save(settings, directory, NULL));
    }
}

static void a_mistake_is_named(void)
{
    static const struct {
        const char *lines, *message;
    } cases[] = {
        {"", "'members' is missing"},
        {"members=a:1", "'a:1' is not ID=HOST:PORT"},
        {"members=0=a:1", "'0' is not a whole number"},
        {"members=1=a", "'a' is not an address"},
        {"members=1=::1:5", "is not an address"},
        {"members=1=a:1,1=b:1", "replica 1 is there twice"},
        {"members=1=a:1\nsokcet=x", "'sokcet' is unknown"},
        {"members=1=a:1\n[agent]", "[agent] is unknown"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat("[replica]\ncluster=c\nlisten=*:1\n", cases[i].lines, NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(replica_settings_load(directory_with("wakad.conf", text), &error));
        g_assert_nonnull(strstr(error->message, "wakad.conf: "));
        if (!strstr(error->message, cases[i].message))
            g_test_fail_printf("'%s' lacks '%s'", error->message, cases[i].message);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/as-typed", a_file_as_people_type_it_is_read_and_saved);
    g_test_add_func("/settings/mistakes", a_mistake_is_named);
    return g_test_run();
}
