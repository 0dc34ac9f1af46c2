#include "cmd/waka-agent/end_jobs.h"

#include "cmd/lib/daemon/settings.h"
#include "cmd/waka-agent/supervisors.h"

enum {
    GRACE_S = 1
};

static void leave_result_to_next_agent(void *data, const Waka__RunReport *report)
{
}

static bool abandon_runs(uv_loop_t *loop, const struct spool *spool, GError **error)
{
    g_autoptr(GArray) runs = spool_list(spool, error);
    struct supervisors *supervisors =
        runs ? supervisors_new(loop, spool, leave_result_to_next_agent, NULL, error) : NULL;
    if (!supervisors)
        return false;
    bool reached = true;
    for (unsigned i = 0; reached && i < runs->len; i++) {
        struct run_id run = g_array_index(runs, struct run_id, i);
        reached = supervisors_adopt(supervisors, run, error);
        supervisors_control(supervisors, run,
                            (struct control){CONTROL_ABANDON, .grace_s = GRACE_S});
    }
    uv_run(loop, UV_RUN_DEFAULT);
    supervisors_free(supervisors);
    return reached;
}

bool end_jobs(const char *directory, GError **error)
{
    g_autoptr(AgentSettings) settings = agent_settings_load(directory, error);
    if (!settings)
        return false;
    if (!g_file_test(settings->spool, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(Spool) spool = spool_open(settings->spool, error);
    return spool && abandon_runs(uv_default_loop(), spool, error);
}
