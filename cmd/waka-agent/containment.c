/* Under systemd, jobs live in waka-jobs.service, a unit that only holds a delegated cgroup. They
 * cannot live in the agent's own: once a cgroup has controllers for its children it can hold no
 * process, and systemd could not start the next agent there.
 *
 *     waka-agent.service/    the agent, the supervisors and the hooks
 *     waka-jobs.service/     or the folder that agent.conf names
 *         idle/              the unit's one process
 *         jobs-n1/           all of the node's jobs, held to what the system can spare
 *             12.1/          a run (cmd/waka-supervisor/stages/cgroup.c) */
#include "cmd/waka-agent/containment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <systemd/sd-login.h>
#include <unistd.h>
#include <uv.h>

#include "cmd/waka-supervisor/cgroup_files.h"
#include "cmd/waka-supervisor/device_filter.h"
#include "proto/base/enforced.h"
#include "proto/base/idioms.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"
#define AGENT_UNIT "waka-agent.service"
#define JOBS_UNIT "waka-jobs.service"

enum {
    /* The system keeps this much of the memory, and a quarter of the process ids. */
    SYSTEM_MEMORY_MB = 256,
    SYSTEM_MEMORY_PERCENT = 2,
    RUN_PROCESSES_MIN = 2048,
};

uint64_t containment_memory_for_jobs_mb(void)
{
    uint64_t total_mb = uv_get_total_memory() >> 20;
    return total_mb - MIN(SYSTEM_MEMORY_MB + total_mb * SYSTEM_MEMORY_PERCENT / 100, total_mb / 2);
}

static bool lies_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

static char *choose_parent(const char *setting, GError **error)
{
    g_autofree char *own = NULL;
    if (sd_pid_get_cgroup(0, &own) >= 0 && g_str_has_suffix(own, "/" AGENT_UNIT)) {
        g_autofree char *unit = g_build_filename(CGROUP_MOUNT, own, NULL);
        if (!setting || lies_within(setting, unit))
            return g_canonicalize_filename("../" JOBS_UNIT, unit);
    }
    if (!setting)
        (void)fail(error, UNSUPPORTED,
                   "the agent is not " AGENT_UNIT ", and agent.conf names no cgroup");
    return g_strdup(setting);
}

static bool make_cgroup(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct statfs system;
    if ((statfs(path, &system) != 0 && statfs(parent, &system) != 0) ||
        system.f_type != CGROUP2_SUPER_MAGIC)
        return fail(error, UNSUPPORTED, "%s is not in a cgroup v2 file system", path);
    return ((mkdir(path, 0755) == 0 || errno == EEXIST) && access(path, W_OK) == 0) ||
           fail_errno(error, "use %s", path);
}

static GStrv list_processes(const char *cgroup)
{
    g_autofree char *path = g_build_filename(cgroup, "cgroup.procs", NULL);
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : "", "\n",
                      -1);
}

/* Only the topmost cgroup, which has no type, may have both processes and controllers. */
static void move_processes_aside(const char *parent)
{
    g_autofree char *type = g_build_filename(parent, "cgroup.type", NULL);
    g_autofree char *idle = g_build_filename(parent, "idle", NULL);
    g_auto(GStrv) pids = list_processes(parent);
    if (!*pids || access(type, F_OK) != 0 || !make_cgroup(idle, NULL))
        return;
    for (char **pid = pids; *pid; pid++)
        cgroup_write(idle, "cgroup.procs", "%s", *pid);
}

/* Without root, a process can move only between cgroups below one that its user owns. */
static bool enter_unless_root(const char *parent, GError **error)
{
    g_autofree char *idle = g_build_filename(parent, "idle", NULL);
    return geteuid() == 0 ||
           (make_cgroup(idle, error) &&
            (cgroup_write(idle, "cgroup.procs", "0") || fail_errno(error, "enter %s", idle)));
}

static bool enable(const char *parent, const char *cgroup, const char *controller)
{
    if (cgroup_write(parent, "cgroup.subtree_control", "+%s", controller) &&
        cgroup_write(cgroup, "cgroup.subtree_control", "+%s", controller))
        return true;
    g_warning("%s has no %s controller to give: %s", parent, controller, g_strerror(errno));
    return false;
}

static bool can_close_devices(const char *cgroup)
{
    g_autofree char *trial = g_build_filename(cgroup, "trial", NULL);
    bool can = make_cgroup(trial, NULL) && device_filter_attach(trial, "");
    if (!can)
        g_warning("the kernel takes no device filter: %s", g_strerror(errno));
    rmdir(trial);
    return can;
}

static bool limit_memory(const char *cgroup, const struct agent_settings *settings)
{
    return cgroup_write(cgroup, "memory.max", "%" PRIu64 "M",
                        settings->memory_mb ?: containment_memory_for_jobs_mb());
}

static bool limit_processes(struct containment *containment)
{
    uint64_t ids = cgroup_number("/proc/sys/kernel", "pid_max", "");
    uint64_t threads = cgroup_number("/proc/sys/kernel", "threads-max", "");
    containment->processes_max = MIN(ids, threads) / 4 * 3;
    return cgroup_write(containment->cgroup, "pids.max", "%" PRIu64, containment->processes_max);
}

static bool set_up(struct containment *containment, const struct agent_settings *settings,
                   const char *node_name, GError **error)
{
    g_autofree char *parent = choose_parent(settings->cgroup, error);
    if (!parent || !make_cgroup(parent, error) || !enter_unless_root(parent, error))
        return false;
    g_autofree char *path = g_strdup_printf("%s/jobs-%s", parent, node_name);
    if (!make_cgroup(path, error))
        return false;
    const char *cgroup = containment->cgroup = g_steal_pointer(&path);
    move_processes_aside(parent);
    containment->enforced |= ENFORCED_CLEANUP;
    if (enable(parent, cgroup, "cpuset") && !settings->unbound)
        containment->enforced |= ENFORCED_PROCESSORS;
    if (enable(parent, cgroup, "memory") && limit_memory(cgroup, settings))
        containment->enforced |= ENFORCED_MEMORY;
    if (enable(parent, cgroup, "pids") && limit_processes(containment))
        containment->enforced |= ENFORCED_PROCESSES;
    if (can_close_devices(cgroup))
        containment->enforced |= ENFORCED_DEVICES;
    return true;
}

/* What a job leaves in a shared /dev/shm would go on taking the memory of later jobs. */
static char *choose_private_folders(const struct containment *containment,
                                    const struct agent_settings *settings)
{
    bool is_root = geteuid() == 0;
    if (!settings->private_folders)
        return g_strdup(is_root && containment->enforced & ENFORCED_MEMORY ? "/dev/shm" : "");
    if (!is_root && *settings->private_folders)
        g_warning("private_folders has no effect, since the agent is not root");
    return is_root ? g_strjoinv(",", settings->private_folders) : g_strdup("");
}

struct containment *containment_new(const struct agent_settings *settings, const char *node_name)
{
    struct containment *containment = new_struct(struct containment, .enforced = ENFORCED_KNOWN,
                                                 .dying = g_ptr_array_new_with_free_func(g_free));
    g_autoptr(GError) error = NULL;
    if (set_up(containment, settings, node_name, &error))
        g_message("jobs are in cgroups below %s", containment->cgroup);
    if (error)
        g_message("jobs have no cgroups: %s", error->message);
    g_auto(GStrv) missing = enforced_missing(containment->enforced);
    g_autofree char *list = g_strjoinv(", ", missing);
    if (*list)
        g_message("the kernel does not enforce: %s", list);
    containment->private_folders = choose_private_folders(containment, settings);
    return containment;
}

void containment_free(struct containment *containment)
{
    g_ptr_array_unref(containment->dying);
    g_free(containment->private_folders);
    g_free(containment->cgroup);
    g_free(containment);
}

uint64_t containment_processes_max(const struct containment *containment, uint32_t procs)
{
    uint64_t processors = MAX(sysconf(_SC_NPROCESSORS_ONLN), procs);
    return MAX(containment->processes_max * procs / processors, RUN_PROCESSES_MIN);
}

static void kill_step(const char *step, void *unused)
{
    g_auto(GStrv) pids = list_processes(step);
    for (char **pid = pids; *pid; pid++) {
        pid_t number = (pid_t)g_ascii_strtoll(*pid, NULL, 10);
        if (number > 0) /* 0 is one in another namespace. */
            kill(number, SIGKILL);
    }
}

/* A kernel before 5.14 has no cgroup.kill. Frozen, the processes cannot fork or leave. */
static void kill_cgroup(const char *cgroup)
{
    if (!cgroup_write(cgroup, "cgroup.kill", "1") && cgroup_write(cgroup, "cgroup.freeze", "1"))
        cgroup_each_child(cgroup, kill_step, NULL);
}

/* Killed processes take a moment to go, so their cgroup is removed when the next run ends. */
static void end_cgroup(struct containment *containment, const char *cgroup)
{
    for (unsigned i = containment->dying->len; i--;)
        if (cgroup_remove(containment->dying->pdata[i]))
            g_ptr_array_remove_index_fast(containment->dying, i);
    if (cgroup_remove(cgroup))
        return;
    g_message("killing what is left in %s", cgroup);
    kill_cgroup(cgroup);
    g_ptr_array_add(containment->dying, g_strdup(cgroup));
}

void containment_end_run(struct containment *containment, struct run_id run)
{
    if (!containment->cgroup)
        return;
    g_autofree char *cgroup = g_build_filename(containment->cgroup, run_name(run, "").text, NULL);
    end_cgroup(containment, cgroup);
}

void containment_end_unrecorded(struct containment *containment, const struct spool *spool)
{
    g_autoptr(GDir) folder = containment->cgroup ? g_dir_open(containment->cgroup, 0, NULL) : NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *record = g_strconcat(name, CONTROL_SUFFIX, NULL);
        g_autofree char *cgroup = g_build_filename(containment->cgroup, name, NULL);
        if (g_ascii_isdigit(*name) && faccessat(spool->fd, record, F_OK, 0) != 0 && errno == ENOENT)
            end_cgroup(containment, cgroup);
    }
}
