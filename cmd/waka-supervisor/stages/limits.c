/* Gives each of the run's processes what /etc/security/limits.conf has for its owner, as a login
 * does: by opening a PAM session of pam_limits alone. libpam is loaded only here, in a process that
 * is about to become the job's, so that the supervisor stays small. */
#include <dlfcn.h>
#include <security/pam_appl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/select.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

#define SERVICE "waka-job"
#define FROM(library, function) ((__typeof__(function) *)dlsym(library, #function))

static int refuse_questions(int count, const struct pam_message **questions,
                            struct pam_response **answers, void *data)
{
    return PAM_CONV_ERR;
}

static bool open_session(const struct run_context *run, const char *folder, struct result *result)
{
    void *pam = dlopen("libpam.so.0", RTLD_LAZY | RTLD_GLOBAL);
    if (!pam || !FROM(pam, pam_start_confdir))
        return result_fail(result, RUN_RETRY_START, "cannot load PAM: %s", dlerror());
    pam_handle_t *session = NULL;
    int status =
        FROM(pam, pam_start_confdir)(SERVICE, field_text(run->spec, FIELD_USER),
                                     &(struct pam_conv){refuse_questions}, folder, &session);
    if (status == PAM_SUCCESS)
        status = FROM(pam, pam_open_session)(session, PAM_SILENT);
    return status == PAM_SUCCESS ||
           result_fail(result, RUN_RETRY_START, "cannot apply limits.conf: %s",
                       FROM(pam, pam_strerror)(session, status));
}

/* Debian's pam_limits sets whatever limits.conf leaves out to the value of process 1. That would
 * undo the limits of the agent's unit, such as the locked memory that RDMA needs. */
static void undo_reset(int resource, struct rlimit inherited)
{
    struct rlimit first, now;
    if (prlimit(1, resource, NULL, &first) != 0 || getrlimit(resource, &now) != 0)
        return;
    if (resource == RLIMIT_NOFILE)
        first.rlim_cur = MIN(first.rlim_cur, FD_SETSIZE);
    if (now.rlim_max == first.rlim_max)
        now.rlim_max = inherited.rlim_max;
    if (now.rlim_cur == first.rlim_cur)
        now.rlim_cur = inherited.rlim_cur;
    now.rlim_cur = MIN(now.rlim_cur, now.rlim_max);
    setrlimit(resource, &now);
}

static bool apply_limits(const struct run_context *run, struct result *result)
{
    const char *folder = field_text(run->spec, FIELD_PAM_FOLDER);
    if (!*folder)
        return true;
    struct rlimit inherited[RLIM_NLIMITS];
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        getrlimit(resource, &inherited[resource]);
    if (!open_session(run, folder, result))
        return false;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        undo_reset(resource, inherited[resource]);
    return true;
}

const struct stage limits_stage = {.enter = apply_limits};
