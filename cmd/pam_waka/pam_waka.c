/* pam_waka.so: lets users log in to a node only while they have a job on it, and makes each session
 * a step of that job, which has its limits and devices, is accounted to it, and ends with it.
 *
 *     account required pam_waka.so admins=wheel      lets in or refuses
 *     session required pam_waka.so admins=wheel      adopts, or refuses if the job has just ended
 *
 * It reads the records that supervisors keep in the spool (stages/ssh_record.c), so it needs
 * neither the agent nor a replica. */
#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <stdio.h>
#include <string.h>
#include <syslog.h>

#include "cmd/pam_waka/choose_run.h"
#include "cmd/waka-supervisor/stages/stage.h"

#define EXPORTED __attribute__((visibility("default")))
#define DEFAULT_SPOOL "/var/lib/waka/agent/spool"

struct login_request {
    const char *user;
    const char *spool;
    bool is_admin;
    struct chosen_run run; /* Its name is empty if the user has none here. */
};

static const char *value_of(const char *argument, const char *prefix)
{
    return strncmp(argument, prefix, strlen(prefix)) == 0 ? argument + strlen(prefix) : NULL;
}

/* A misspelt argument is logged, and locks nobody out by itself. */
static void read_arguments(pam_handle_t *pam, int argc, const char **argv,
                           struct login_request *login)
{
    for (int i = 0; i < argc; i++) {
        const char *value;
        if ((value = value_of(argv[i], "spool=")))
            login->spool = value;
        else if ((value = value_of(argv[i], "admins=")))
            login->is_admin |= pam_modutil_user_in_group_nam_nam(pam, login->user, value);
        else
            pam_syslog(pam, LOG_ERR, "'%s' is neither spool=FOLDER nor admins=GROUP", argv[i]);
    }
}

/* Unless it fails, `login->run` is to be released. */
static int examine(pam_handle_t *pam, int argc, const char **argv, struct login_request *login)
{
    *login = (struct login_request){.spool = DEFAULT_SPOOL};
    const struct passwd *account = pam_get_user(pam, &login->user, NULL) == PAM_SUCCESS
                                       ? pam_modutil_getpwnam(pam, login->user)
                                       : NULL;
    if (!account)
        return PAM_USER_UNKNOWN;
    if (account->pw_uid == 0)
        return PAM_SUCCESS;
    read_arguments(pam, argc, argv, login);
    const void *origin = NULL;
    pam_get_item(pam, PAM_RHOST, &origin);
    if (!choose_run(login->spool, account->pw_name, origin, &login->run))
        pam_syslog(pam, LOG_ERR, "cannot read %s: %m", login->spool);
    if (*login->run.name || login->is_admin)
        return PAM_SUCCESS;
    pam_syslog(pam, LOG_NOTICE, "%s has no job on this node", login->user);
    pam_error(pam, "You have no job on this node, so you cannot log in to it.");
    return PAM_PERM_DENIED;
}

EXPORTED int pam_sm_acct_mgmt(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    struct login_request login;
    int status = examine(pam, argc, argv, &login);
    chosen_run_release(&login.run);
    return status;
}

static bool enter_run(const struct chosen_run *chosen, struct result *result)
{
    static const struct stage *const stages[] = {&cgroup_stage, &oom_stage, &affinity_stage,
                                                 &private_folders_stage, NULL};
    struct run_spec record = chosen->record;
    struct run_context run = {.spec = &record, .name = chosen->name, .step_kind = "ssh"};
    if (*field_text(run.spec, FIELD_CGROUP))
        snprintf(run.cgroup, sizeof run.cgroup, "%s/%s", field_text(run.spec, FIELD_CGROUP),
                 run.name);
    snprintf(run.namespace, sizeof run.namespace, "%s", field_text(run.spec, FIELD_NAMESPACE));
    for (const struct stage *const *stage = stages; *stage; stage++)
        if (!(*stage)->enter(&run, result))
            return false;
    return true;
}

static void set_variables(pam_handle_t *pam, const struct run_spec *record)
{
    struct value entries = record->fields[FIELD_HOOK_ENVIRONMENT];
    for (char *entry = entries.text; entry < entries.text + entries.size;
         entry += strlen(entry) + 1)
        pam_putenv(pam, entry);
    char temporary[PATH_MAX + sizeof "TMPDIR="];
    snprintf(temporary, sizeof temporary, "TMPDIR=%s", field_text(record, FIELD_TEMPORARY));
    pam_putenv(pam, temporary);
}

static int adopt(pam_handle_t *pam, const struct login_request *login)
{
    struct result result;
    if (!enter_run(&login->run, &result)) {
        pam_syslog(pam, LOG_ERR, "run %s of %s: %s", login->run.name, login->user, result.note);
        return PAM_SESSION_ERR;
    }
    set_variables(pam, &login->run.record);
    return PAM_SUCCESS;
}

EXPORTED int pam_sm_open_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    struct login_request login;
    int status = examine(pam, argc, argv, &login);
    if (*login.run.name)
        status = adopt(pam, &login);
    chosen_run_release(&login.run);
    return status;
}

EXPORTED int pam_sm_close_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    return PAM_SUCCESS;
}
