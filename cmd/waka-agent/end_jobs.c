#include "cmd/waka-agent/end_jobs.h"

#include "cmd/waka-agent/daemon.h"
#include "cmd/waka-agent/supervisors.h"

enum {
    GRACE_S = 10
};

static void leave_result_in_spool(void *data, const Waka__RunReport *report)
{
}

static bool abandon_runs(uv_loop_t *loop, const char *spool_path, GError **error)
{
    g_autoptr(Spool) spool = spool_open(spool_path, error);
    g_autoptr(GArray) runs = spool ? spool_list(spool, error) : NULL;
    struct supervisors *supervisors =
        runs ? supervisors_new(loop, spool, leave_result_in_spool, NULL, error) : NULL;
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
    return abandon_runs(uv_default_loop(), settings->spool, error) &&
           daemon_run(directory, AGENT_REPORTS_ONLY, error);
}
