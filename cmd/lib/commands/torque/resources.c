/* The names that -l and -W x= know: Torque's, with the extensions of Maui and Moab. */
#include "cmd/lib/submit/resources.h"
#include "cmd/lib/submit/host_options.h"

#include <string.h>

#include "cmd/lib/commands/torque/dialect.h"
#include "cmd/lib/submit/options.h"
#include "cmd/lib/submit/termination_options.h"
#include "cmd/lib/submit/timing_options.h"
#include "sched/model/job_request.h"

static bool read_virtual(struct submission *submission, const char *value, GError **error)
{
    return resources_read_size(submission, value, &submission->virtual_memory_mb, error);
}

static bool read_virtual_per_proc(struct submission *submission, const char *value, GError **error)
{
    return resources_read_size(submission, value, &submission->virtual_memory_per_proc_mb, error);
}

static bool read_features(struct submission *submission, const char *value, GError **error)
{
    if (strchr(value, '!'))
        return fail_unsupported(error, "!", "way to avoid a feature");
    submission->request->features = submission_split(submission, value, ":");
    submission->request->n_features = g_strv_length(submission->request->features);
    return true;
}

/* Moab's `*` and `^` make the list a part of the job's nodes, or a choice for them. */
static bool read_hosts(struct submission *submission, const char *value, GError **error)
{
    if (g_str_has_suffix(value, "^"))
        return host_options_allow(submission, submission_before(submission, value, "^"), error);
    if (strpbrk(value, "*^["))
        return fail_unsupported(
            error, value, "such list of hosts; name one for each node, or end the list with ^");
    return resources_read_hosts(submission, value, error);
}

static bool read_node_access(struct submission *submission, const char *value, GError **error)
{
    for (Waka__NodeAccess access = 1; *node_access_name(access); access++) {
        if (g_ascii_strcasecmp(node_access_name(access), value) == 0) {
            submission->spec->node_access = access;
            return true;
        }
    }
    return fail_usage(error, "it must be shared, singleuser, singlejob or singletask");
}

/* Only ADVRES, as `FLAGS:ADVRES:name`, is among the flags that a job may give itself. */
static bool read_flags(struct submission *submission, const char *value, GError **error)
{
    char **pieces = submission_split(submission, value, ":");
    if (g_strv_length(pieces) != 2 || g_ascii_strcasecmp(pieces[0], "advres") != 0)
        return fail_unsupported(error, value, "job flag but ADVRES:NAME");
    submission->spec->reservation = pieces[1];
    return true;
}

static bool read_place(struct submission *submission, const char *value, GError **error)
{
    submission->keeps_groups_apart = false;
    for (char **word = submission_split(submission, value, ":"); *word; word++) {
        if (g_ascii_strcasecmp(*word, "scatter") == 0)
            submission->keeps_groups_apart = true;
        else if (g_ascii_strcasecmp(*word, "excl") == 0 ||
                 g_ascii_strcasecmp(*word, "exclhost") == 0)
            options_exclusive(submission, "", error);
        else if (g_ascii_strcasecmp(*word, "free") != 0 && g_ascii_strcasecmp(*word, "shared") != 0)
            return fail_unsupported(error, *word, "placement but free, scatter, shared and excl");
    }
    return true;
}

static bool read_node_match(struct submission *submission, const char *value, GError **error)
{
    submission->keeps_groups_apart = true;
    return g_ascii_strcasecmp(value, "exactnode") == 0 ||
           fail_unsupported(error, value, "policy for one job but EXACTNODE");
}

/* Grid Engine's soft limit on time, which some jobs give in place of a hard one. */
static bool read_soft_walltime(struct submission *submission, const char *value, GError **error)
{
    if (!submission->spec->walltime_s)
        return resources_read_walltime(submission, value, error);
    submission_warn_no_effect(submission, "s_rt", "the job runs until its walltime");
    return true;
}

static bool refuse_ppn(struct submission *submission, const char *value, GError **error)
{
    return fail_usage(error, "ppn is not a resource of its own; the form is nodes=N:ppn=P");
}

/* Grid Engine's users type these at any qsub. */
#define PER_SLOT(name)                                                                             \
    {                                                                                              \
        0, name, "SIZE", "as pmem; of several, the largest applies",                               \
            resources_read_memory_per_slot, OPTION_UNLISTED, .same_as = "pmem"                     \
    }

const struct option_spec torque_resources[] = {
    {0, "nodes", "TERM+...", "for each term, a count of nodes or one by name, and what each needs",
     torque_read_nodes},
    {0, "select", "TERM+...", "the same, for chunks that may share a node", torque_read_select},
    {0, "procs", "N", "processors anywhere; they add to nodes", resources_read_tasks},
    {0, "ncpus", "N", "processors on one node", resources_read_procs_per_task},
    {0, "tpn", "N", "so many of the procs to a node", resources_read_tasks_per_node},
    {0, "gpus", "[TYPE:]N", "for each node or chunk, or each of the procs", resources_read_gpus},
    {0, "mem", "SIZE", "memory for the whole job; a bare number is bytes", resources_read_memory},
    {0, "pmem", "SIZE", "memory for each processor; the larger of this and mem applies",
     resources_read_memory_per_proc},
    {0, "vmem", "SIZE", "as mem, for a job with neither mem nor pmem", read_virtual},
    {0, "pvmem", "SIZE", "as pmem, for a job with neither", read_virtual_per_proc},
    {0, "walltime", "TIME", "[[[DD:]HH:]MM:]SS", resources_read_walltime},
    {0, "signal", "SIGNAL[@TIME]", "sent to all its processes so long before the walltime",
     termination_read_warning_for_all, OPTION_UNLISTED},
    {0, "feature", "A:B|C", "features that every node must have: A, and B or C", read_features},
    {0, "hostlist", "A+B", "one host for each node; or, with ^ at the end, those to choose from",
     read_hosts},
    {0, "excludenodes", "A:B", "nodes to keep away from", host_options_exclude,
     OPTION_MAY_BE_EMPTY},
    {0, "gres", "NAME[:TYPE][:N]",
     "for the job if it is cluster-wide, else for each node or chunk; % joins several",
     resources_read_gres, OPTION_UNLISTED},
    {0, "software", "NAME[+N]", "as gres", resources_read_gres, OPTION_UNLISTED},
    {0, "qos", "NAME", "the QOS", .field = "qos"},
    {0, "advres", "NAME", "run only in this reservation", .field = "reservation"},
    {0, "flags", "ADVRES:NAME", "as advres; other flags are refused", read_flags},
    {0, "partition", "A:B", "a partition, or any one of several", .field = "partition"},
    {0, "naccesspolicy", "POLICY", "shared, singleuser, singlejob or singletask", read_node_access},
    {0, "nmatchpolicy", "exactnode", "each of the nodes is a different one", read_node_match},
    {0, "place", "A:B", "free, or scatter for a node to each chunk; shared, or excl", read_place},
    {0, "depend", "KIND:JOB", "as -W depend; a bare id is afterany", timing_read_depend,
     OPTION_UNLISTED},
    {0, "s_rt", "TIME", "as walltime, for a job that has none", read_soft_walltime, OPTION_UNLISTED,
     .same_as = "walltime"},
    PER_SLOT("h_vmem"),
    PER_SLOT("h_rss"),
    PER_SLOT("h_data"),
    PER_SLOT("mem_free"),
    PER_SLOT("mf"),
    PER_SLOT("m_mem_free"),
    PER_SLOT("virtual_free"),
    PER_SLOT("vf"),
    {0, "ppn", .read = refuse_ppn},

    {0, "mppwidth", .same_as = "procs"},
    {0, "mppnppn", .same_as = "tpn"},
    {0, "ngpus", .same_as = "gpus"},
    {0, "dmem", .same_as = "pmem"},
    {0, "h_rt", .same_as = "walltime"},
    {0, "mfeature", .same_as = "feature"},
    {0, "host", .same_as = "hostlist"},
    {0, "jobflags", .same_as = "flags"},

    {0, "cput", .harmless_because = "only walltime is limited"},
    {0, "pcput", .harmless_because = "only walltime is limited"},
    {0, "s_vmem", .harmless_because = "h_vmem says what is reserved"},
    {0, "file", .harmless_because = "disk space is not counted"},
    {0, "ddisk", .harmless_because = "disk space is not counted"},
    {0, "nice", .harmless_because = "use nice in the script"},
    {0, "pref", .harmless_because = "nodes are chosen by the site's policy"},
    {0, "nallocpolicy", .harmless_because = "nodes are chosen by the site's policy"},
    {0, "minwclimit", .harmless_because = "a job waits until it can have all of its walltime"},
    {0, "queuejob", .harmless_because = "a job that cannot start is always queued"},

    {0, "arch", .lacking = "node types but features"},
    {0, "opsys", .lacking = "node types but features"},
    {0, "mmem", .lacking = "way to choose nodes by their size; use mem or a feature"},
    {0, "nodeset", .lacking = "node sets"},
    {0, "geometry", .lacking = "maps of tasks to nodes"},
    {0, "distpolicy", .lacking = "maps of tasks to nodes"},
    {0, "procs_bitmap", .lacking = "way to choose processors"},
    {0, "trl", .lacking = "choice between sizes"},
    {0, "deadline", .lacking = "deadlines"},
    {0, "trig", .lacking = "triggers"},
    {0, "template", .lacking = "job templates"},
    {0, "prologue", .lacking = "prologues or epilogues of a job's own"},
    {0, "epilogue", .lacking = "prologues or epilogues of a job's own"},
    {0},
};

/* `ncpus` stands in for a missing `ppn`, and cannot be had beside another number. */
static bool check_ncpus(const struct submission *submission, GError **error)
{
    const Waka__ResourceRequest *request = submission->request;
    if (!resources_listed(submission, "ncpus") || !request->per_task || !request->per_task->procs)
        return true;
    uint32_t ncpus = request->per_task->procs;
    bool agrees = ncpus == 1 || !(resources_listed(submission, "procs") || request->tasks_per_node);
    for (size_t i = 0; i < request->n_groups; i++)
        agrees &= (request->groups[i]->unit->procs ?: ncpus) == ncpus;
    return agrees ||
           fail_usage(error, "ncpus=%u disagrees with nodes, select or procs; give one", ncpus);
}

/* Virtual memory is not counted, but a job that names no other may use that much. */
static void settle_virtual_memory(struct submission *submission)
{
    uint64_t job_mb = submission->virtual_memory_mb;
    uint64_t per_proc_mb = submission->virtual_memory_per_proc_mb;
    if (!job_mb && !per_proc_mb)
        return;
    if (resources_listed(submission, "mem") || resources_listed(submission, "pmem")) {
        submission_warn_no_effect(submission, job_mb ? "vmem" : "pvmem",
                                  "mem or pmem says what is reserved");
        return;
    }
    job_request_scope(submission->cli->arena, &submission->request->per_job)->memory_mb = job_mb;
    submission->request->memory_per_proc_mb = per_proc_mb;
}

bool torque_finish_resources(struct submission *submission, GError **error)
{
    settle_virtual_memory(submission);
    for (size_t i = 0; i < submission->request->n_groups && submission->keeps_groups_apart; i++)
        submission->request->groups[i]->layout = WAKA__CHUNK__LAYOUT__LAYOUT_APART;
    return check_ncpus(submission, error);
}
