#include "cmd/waka-agent/launch.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cmd/lib/variables/job_variables.h"
#include "cmd/waka-agent/node_file.h"
#include "cmd/waka-supervisor/protocol.h"
#include "proto/arena.h"
#include "proto/base/enforced.h"
#include "proto/base/job_names.h"
#include "proto/base/job_settings.h"
#include "proto/job_id.h"
#include "proto/message.h"
#include "step.pb-c.h"

struct launch {
    const Waka__RunOrder *order;
    const Waka__Launch *options;
    const struct launch_context *launch_context;
    const char *job_id;
    const char *file_stem;
    const char *nodes_path;
    const char *gpus_path; /* Empty if the run has none. */
    struct arena *arena;
    GByteArray *fields;
};

static void put_bytes(struct launch *launch, enum field field, const void *data, size_t size)
{
    struct field_header header = {field, (uint32_t)size};
    g_byte_array_append(launch->fields, (const guint8 *)&header, sizeof header);
    if (size)
        g_byte_array_append(launch->fields, data, size);
    g_byte_array_append(launch->fields, (const guint8 *)"", 1);
}

static void put_text(struct launch *launch, enum field field, const char *text)
{
    put_bytes(launch, field, text, strlen(text));
}

static void put_number(struct launch *launch, enum field field, int64_t number)
{
    put_text(launch, field, arena_printf(launch->arena, "%" PRId64, number));
}

static void put_command(struct launch *launch, enum field field, GStrv words)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_c(g_string_append(joined, *words), '\0');
    put_bytes(launch, field, joined->str, joined->len);
}

static char *text_of(const struct launch *launch, ProtobufCBinaryData binary)
{
    return arena_keep(launch->arena, binary_to_string(binary), g_free);
}

/* `letter` is the `o` or `e` of the default name. */
static void put_stream(struct launch *launch, enum field path_field, enum field name_field,
                       enum field suffix_field, enum field folder_field, char letter)
{
    struct job_stream stream = job_stream_on(launch->arena, launch->order->job, launch->order->spec,
                                             letter, launch->launch_context->node_name);
    put_text(launch, path_field, stream.path);
    put_text(launch, name_field, stream.name);
    put_text(launch, suffix_field, stream.suffix);
    put_text(launch, folder_field, stream.fixed_folder ?: "");
}

static void put_streams(struct launch *launch)
{
    Waka__Launch__Join join = launch->options->join;
    put_stream(launch, FIELD_OUTPUT_PATH, FIELD_OUTPUT_NAME, FIELD_OUTPUT_SUFFIX,
               FIELD_OUTPUT_FOLDER, join == WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR ? 'e' : 'o');
    if (join == WAKA__LAUNCH__JOIN__JOIN_NONE)
        put_stream(launch, FIELD_ERROR_PATH, FIELD_ERROR_NAME, FIELD_ERROR_SUFFIX,
                   FIELD_ERROR_FOLDER, 'e');
    if (launch->order->attempt - launch->order->failed_attempts > 1 ||
        job_appends_output(launch->order->spec))
        put_text(launch, FIELD_APPEND, "yes");
}

static void put_node_file(struct launch *launch)
{
    g_autoptr(GString) lines = node_file_text(launch->order);
    put_bytes(launch, FIELD_NODES, lines->str, lines->len);
    put_text(launch, FIELD_NODES_PATH, launch->nodes_path);
}

static void put_arguments(struct launch *launch)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < launch->options->n_arguments; i++)
        g_string_append_c(g_string_append(words, text_of(launch, launch->options->arguments[i])),
                          '\0');
    put_bytes(launch, FIELD_ARGUMENTS, words->str, words->len);
}

static void set_text(GString *environment, const char *name, const char *value)
{
    if (*value)
        g_string_append_printf(environment, "%s=%s%c", name, value, '\0');
}

static size_t share_number(const Waka__RunOrder *order, const char *node_name)
{
    size_t number = 0;
    while (number < order->n_shares && !g_str_equal(order->shares[number]->node, node_name))
        number++;
    return number;
}

/* For Open MPI 4 and 5. Started by mpirun itself, and not as a tree, its daemons let go of their
 * streams, and so outlive a restart of the agents. */
static void set_open_mpi_launcher(GString *environment)
{
    set_text(environment, "OMPI_MCA_plm_rsh_agent", "waka-rsh");
    set_text(environment, "OMPI_MCA_plm_rsh_no_tree_spawn", "1");
    set_text(environment, "PRTE_MCA_plm_ssh_agent", "waka-rsh");
    set_text(environment, "PRTE_MCA_plm_ssh_no_tree_spawn", "1");
}

/* MPICH would give every rank the first node's variables, with its GPUs and TMPDIR. So it is told
 * to pass on none, and waka-rsh passes on those that are not a node's own. */
static void set_mpich_launcher(GString *environment)
{
    set_text(environment, "HYDRA_LAUNCHER", "rsh");
    set_text(environment, "HYDRA_LAUNCHER_EXEC", "waka-rsh");
    set_text(environment, "HYDRA_LAUNCHER_EXTRA_ARGS", "--export");
    set_text(environment, "HYDRA_ENV", "none");
}

static void put_host_file(struct launch *launch, struct job_context *job)
{
    g_autofree char *text = job_variables_host_file(job);
    if (!text)
        return;
    job->host_file = arena_printf(launch->arena, "%s" HOSTS_SUFFIX, launch->file_stem);
    put_text(launch, FIELD_HOSTS, text);
    put_text(launch, FIELD_HOSTS_PATH, job->host_file);
}

static void add_dialect_variables(struct launch *launch, GString *environment)
{
    Waka__JobSpec spec = *launch->order->spec;
    spec.launch = (Waka__Launch *)launch->options;
    struct job_context job = {
        .arena = launch->arena,
        .spec = &spec,
        .order = launch->order,
        .cluster = launch->launch_context->cluster_name,
        .node_number = share_number(launch->order, launch->launch_context->node_name),
        .script_file = arena_printf(launch->arena, "%s" SCRIPT_SUFFIX, launch->file_stem),
        .node_file = launch->nodes_path,
        .gpu_file = launch->gpus_path,
        .gpus = launch->launch_context->binding.gpus,
    };
    put_host_file(launch, &job);
    job_variables_add(environment, &job);
}

static void set_entries(GString *environment, char *const *entries)
{
    for (; *entries; entries++)
        g_string_append_len(environment, *entries, (gssize)strlen(*entries) + 1);
}

/* What the submitter's environment says of devices is true of another host, or another job. */
static void add_submitted_variables(const struct launch *launch, GString *environment)
{
    static const char *const of_devices[] = {JOB_DEVICE_VARIABLES, NULL};
    ProtobufCBinaryData submitted = launch->order->environment;
    for (size_t at = 0, length; at < submitted.len; at += length + 1) {
        const char *entry = (const char *)submitted.data + at;
        length = strnlen(entry, submitted.len - at);
        const char *equals = memchr(entry, '=', length);
        g_autofree char *name = g_strndup(entry, equals ? (size_t)(equals - entry) : length);
        if (!g_strv_contains(of_devices, name))
            g_string_append_c(g_string_append_len(environment, entry, (gssize)length), '\0');
    }
}

/* Ours come last, so that a job submitted with -V from inside another does not inherit its id. */
static void put_environment(struct launch *launch)
{
    const Waka__RunOrder *order = launch->order;
    g_autoptr(GString) environment = g_string_new(NULL);
    set_text(environment, "HOSTNAME", g_get_host_name());
    /* In Slurm's jobs, mpirun finds the nodes by itself and starts its daemons with srun. */
    bool guides_mpirun = launch->options->dialect != DIALECT(SLURM);
    /* Open MPI would start a rank for each core of such a node. */
    if (guides_mpirun && node_file_names_a_node_once(order)) {
        set_text(environment, "OMPI_MCA_orte_set_default_slots", "1");
        set_text(environment, "PRTE_MCA_prte_set_default_slots", "1");
    }
    bool reaches_cluster = launch->launch_context->vouches || order->speaks_for_owner;
    if (guides_mpirun && reaches_cluster) {
        set_open_mpi_launcher(environment);
        set_mpich_launcher(environment);
    }
    if (!guides_mpirun) /* srun too passes on the variables that are not a node's own. */
        set_text(environment, "HYDRA_ENV", "none");
    add_submitted_variables(launch, environment);

    if (reaches_cluster)
        set_text(environment, "WAKA_SERVER", launch->launch_context->settings->socket);
    if (guides_mpirun) {
        set_text(environment, "OMPI_MCA_orte_default_hostfile", launch->nodes_path);
        set_text(environment, "PRTE_MCA_prte_default_hostfile", launch->nodes_path);
    }
    set_entries(environment, launch->launch_context->binding.variables);
    add_dialect_variables(launch, environment);
    put_bytes(launch, FIELD_ENVIRONMENT, environment->str, environment->len);
}

const Waka__Resources *launch_share(const Waka__RunOrder *order, const char *node_name)
{
    static const Waka__Resources nothing = WAKA__RESOURCES__INIT;
    size_t number = share_number(order, node_name);
    return number < order->n_shares ? order->shares[number]->resources ?: &nothing : &nothing;
}

static void put_confinement(struct launch *launch)
{
    const struct launch_context *launch_context = launch->launch_context;
    g_auto(GStrv) gpus = g_strsplit(launch_context->binding.gpus, ",", -1);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (char **gpu = gpus; *gpu; gpu++)
        g_string_append_printf(lines, "%s-gpu%s\n", launch_context->node_name, *gpu);
    put_text(launch, FIELD_GPUS, lines->str);
    put_text(launch, FIELD_GPUS_PATH, launch->gpus_path);
    put_text(launch, FIELD_PROCESSORS, launch_context->binding.processors);
    put_text(launch, FIELD_CLOSED_DEVICES, launch_context->binding.closed_files);
    put_text(launch, FIELD_SCRATCH, launch_context->settings->scratch);
}

static void put_containment(struct launch *launch, const char *program_folder)
{
    const struct containment *containment = launch->launch_context->containment;
    const Waka__Resources *share = launch_share(launch->order, launch->launch_context->node_name);
    put_number(launch, FIELD_MEMORY_MB, (int64_t)share->memory_mb);
    put_text(launch, FIELD_CGROUP, containment->cgroup ?: "");
    put_text(launch, FIELD_PRIVATE_FOLDERS, containment->private_folders);
    if (containment->enforced & ENFORCED_PROCESSES && !launch->order->has_node_alone)
        put_number(launch, FIELD_PROCESSES_MAX,
                   (int64_t)containment_processes_max(containment, share->procs));
    if (geteuid() == 0)
        put_text(launch, FIELD_PAM_FOLDER, arena_printf(launch->arena, "%s/pam.d", program_folder));
}

static void put_kept_path(struct launch *launch, const char *spool_path, uint64_t job)
{
    put_text(launch, FIELD_KEPT_PATH,
             arena_printf(launch->arena, "%s/undelivered-%s", spool_path, job_label(job).text));
}

static void put_role(struct launch *launch)
{
    const struct launch_context *launch_context = launch->launch_context;
    enum role_in_job role = launch->options->interactive ? RUNS_SESSION : RUNS_SCRIPT;
    if (share_number(launch->order, launch_context->node_name) > 0)
        role = RUNS_TASKS;
    put_number(launch, FIELD_ROLE, role);
    if (role != RUNS_SCRIPT || !launch_context->settings->deliver ||
        !*launch->order->spec->submit_host)
        return;
    put_text(launch, FIELD_DELIVER, launch_context->settings->deliver);
    put_text(launch, FIELD_SUBMIT_HOST, launch->order->spec->submit_host);
    put_kept_path(launch, launch_context->settings->spool, launch->order->job);
}

/* The value of `nodes` in a list of resources, or "". */
static const char *nodes_requested(struct arena *arena, const char *resource_list)
{
    char **items =
        arena_keep(arena, g_strsplit(resource_list, ",", -1), (GDestroyNotify)g_strfreev);
    for (; *items; items++)
        if (g_str_has_prefix(*items, "nodes="))
            return *items + strlen("nodes=");
    return "";
}

/* For hooks that were written for Slurm. The supervisor adds SLURM_JOB_UID. */
static void add_slurms_hook_variables(GString *environment, const struct job_context *job)
{
    static const char *const names[] = {
        "SLURM_JOB_ID",      "SLURM_JOBID",        "SLURM_JOB_USER",     "SLURM_JOB_PARTITION",
        "SLURM_JOB_ACCOUNT", "SLURM_JOB_NODELIST", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID",
        "SLURM_JOB_GPUS",    "SLURM_CLUSTER_NAME", "SLURMD_NODENAME",    NULL};
    g_autoptr(GString) all = g_string_new(NULL);
    job_variables_add(all, job);
    for (const char *entry = all->str; *entry; entry += strlen(entry) + 1) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (g_strv_contains(names, name))
            g_string_append_c(g_string_append(environment, entry), '\0');
    }
}

/* Hooks run as root, so they get these names and nothing of the job's own environment. */
static void put_hook_environment(struct launch *launch)
{
    const Waka__RunOrder *order = launch->order;
    const struct launch_context *launch_context = launch->launch_context;
    Waka__JobSpec spec = *order->spec;
    spec.launch = (Waka__Launch *)launch->options;
    struct job_context job = {.arena = launch->arena,
                              .spec = &spec,
                              .order = order,
                              .cluster = launch_context->cluster_name,
                              .node_number = share_number(order, launch_context->node_name),
                              .gpus = launch_context->binding.gpus};
    g_autoptr(GString) environment = g_string_new(NULL);
    set_text(environment, "PBS_JOBID", launch->job_id);
    set_text(environment, "PBS_MSHOST", order->n_shares ? order->shares[0]->node : "");
    set_text(environment, "PBS_NODENUM", job_variable_number(&job, job.node_number));
    set_text(environment, "PBS_NODEFILE", launch->nodes_path);
    set_text(environment, "PBS_GPUFILE", launch->gpus_path);
    set_text(environment, "PBS_O_WORKDIR", job_variable_submit_directory(&job) ?: "");
    set_text(environment, "PBS_RESOURCE_NODES", nodes_requested(launch->arena, spec.resource_list));
    g_autoptr(GString) for_ssh = g_string_new_len(environment->str, (gssize)environment->len);
    set_entries(for_ssh, launch_context->binding.variables);
    put_bytes(launch, FIELD_SSH_ENVIRONMENT, for_ssh->str, for_ssh->len);
    if (*launch_context->binding.gpus || *launch_context->binding.devices)
        set_entries(environment, launch_context->binding.hook_variables);
    if (launch->options->dialect == DIALECT(SLURM))
        add_slurms_hook_variables(environment, &job);
    put_bytes(launch, FIELD_HOOK_ENVIRONMENT, environment->str, environment->len);
}

static void put_termination(struct launch *launch)
{
    const Waka__RunOrder *order = launch->order;
    put_number(launch, FIELD_KILL_TIMEOUT_S, order->kill_timeout_s);
    const Waka__Termination *asked = order->spec->termination;
    if (!asked)
        return;
    put_number(launch, FIELD_EARLY_TERM_S, MAX(asked->kill_delay_s - order->kill_delay_s, 0));
    put_number(launch, FIELD_WARNING_SIGNAL, asked->warning_signal);
    put_number(launch, FIELD_WARNING_TARGET, asked->warning_target);
    put_number(launch, FIELD_WARNING_S, asked->warning_s + order->overrun_s);
}

static void put_hooks(struct launch *launch)
{
    const Waka__JobSpec *spec = launch->order->spec;
    put_command(launch, FIELD_PROLOGUE, launch->launch_context->prologue);
    put_text(launch, FIELD_PROLOGUE_IS_SHARED,
             launch->launch_context->prologue_is_shared ? "yes" : "");
    put_command(launch, FIELD_EPILOGUE, launch->launch_context->epilogue);
    put_text(launch, FIELD_JOB_ID, launch->job_id);
    put_text(launch, FIELD_JOB_NAME, job_name(launch->arena, launch->order->job, spec));
    put_text(launch, FIELD_RESOURCES, spec->resource_list);
    put_text(launch, FIELD_QUEUE, spec->queue);
    put_text(launch, FIELD_ACCOUNT, spec->account);
    put_hook_environment(launch);
}

/* The share of cluster-wide tokens is last, and has no processors. */
static void put_step_setup(struct launch *launch, const char *program_folder)
{
    const Waka__RunOrder *order = launch->order;
    const struct launch_context *launch_context = launch->launch_context;
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    Waka__StepSetup setup = WAKA__STEP_SETUP__INIT;
    setup.job = order->job;
    setup.attempt = order->attempt;
    setup.shares = order->shares;
    for (size_t i = 0; i < order->n_shares; i++)
        setup.n_shares += order->shares[i]->resources && order->shares[i]->resources->procs;
    setup.node = share_number(order, launch_context->node_name);
    setup.agent_socket = launch_context->settings->socket;
    setup.is_bound = *launch_context->binding.processors != 0;
    setup.cluster_time_s = launch_context->cluster_time_s;
    setup.boot_time_s = now.tv_sec;
    setup.kill_delay_s = order->kill_delay_s;
    g_autoptr(GBytes) packed = message_pack(&setup);
    put_bytes(launch, FIELD_STEP_SETUP, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    put_text(launch, FIELD_STEP_PROGRAM,
             arena_printf(launch->arena, "%s/waka-step", program_folder));
}

GByteArray *launch_describe(const Waka__RunOrder *order,
                            const struct launch_context *launch_context, const char *file_stem,
                            const char *program_folder)
{
    g_autoptr(Arena) arena = arena_new();
    const Waka__JobSpec *spec = order->spec;
    struct launch launch = {
        .order = order,
        .options = spec->launch ? spec->launch : arena_message(arena, waka__launch),
        .launch_context = launch_context,
        .job_id =
            arena_printf(arena, "%s.%s", job_label(order->job).text, launch_context->cluster_name),
        .file_stem = file_stem,
        .nodes_path = arena_printf(arena, "%s" NODES_SUFFIX, file_stem),
        .gpus_path =
            *launch_context->binding.gpus ? arena_printf(arena, "%s" GPUS_SUFFIX, file_stem) : "",
        .arena = arena,
        .fields = g_byte_array_new(),
    };
    put_text(&launch, FIELD_USER, spec->user);
    put_text(&launch, FIELD_GROUP, spec->group);
    put_number(&launch, FIELD_LIMIT_S, spec->walltime_s ? spec->walltime_s + order->overrun_s : 0);
    put_number(&launch, FIELD_KILL_DELAY_S, order->kill_delay_s);
    put_number(&launch, FIELD_SOFT_LIMIT_S, spec->soft_walltime_s);
    put_text(&launch, FIELD_NOTIFY, spec->notify ? "yes" : "");
    put_text(&launch, FIELD_INPUT_PATH,
             job_path(arena, order->job, spec, text_of(&launch, launch.options->input_path),
                      launch_context->node_name));
    put_bytes(&launch, FIELD_SCRIPT, order->script.data, order->script.len);
    put_text(&launch, FIELD_SCRIPT_PATH, arena_printf(arena, "%s" SCRIPT_SUFFIX, file_stem));
    put_text(&launch, FIELD_SHELL, text_of(&launch, launch.options->shell));
    put_text(&launch, FIELD_START_DIRECTORY, text_of(&launch, launch.options->start_directory));
    if (launch.options->dialect == DIALECT(SLURM))
        put_text(&launch, FIELD_SLURM_RUN,
                 arena_printf(arena, "JOB %" PRIu64 " ON %s",
                              spec->plain_id ?: job_number(order->job), launch_context->node_name));
    put_arguments(&launch);
    put_environment(&launch);
    put_node_file(&launch);
    put_streams(&launch);
    put_confinement(&launch);
    put_containment(&launch, program_folder);
    put_hooks(&launch);
    put_termination(&launch);
    put_role(&launch);
    put_step_setup(&launch, program_folder);
    return launch.fields;
}

GByteArray *launch_describe_output(const Waka__Passage *passage, const char *spool_path,
                                   bool may_be_root)
{
    g_autoptr(Arena) arena = arena_new();
    struct launch launch = {.arena = arena, .fields = g_byte_array_new()};
    put_text(&launch, FIELD_USER, passage->user);
    put_text(&launch, FIELD_MAY_BE_ROOT, may_be_root ? "yes" : "");
    put_text(&launch, FIELD_OUTPUT_PATH, text_of(&launch, passage->path));
    put_text(&launch, FIELD_OUTPUT_NAME, text_of(&launch, passage->name));
    put_text(&launch, FIELD_OUTPUT_SUFFIX, text_of(&launch, passage->suffix));
    put_kept_path(&launch, spool_path, passage->job);
    return launch.fields;
}
