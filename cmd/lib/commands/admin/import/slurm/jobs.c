/* `waka import slurm-jobs`. Each job is submitted by `waka sbatch`, run as its owner.
 *
 * The owner comes from a listing that has only numbers. All else that Slurm shows of a job may hold
 * its owner's text, and is used only with that owner's rights. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/lib/commands/admin/import/objects.h"
#include "cmd/lib/commands/admin/import/slurm/job_options.h"
#include "cmd/lib/commands/admin/import/slurm/move.h"
#include "cmd/lib/commands/native/jobs/control.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

enum {
    JOB_FILE_BYTES_MAX = 64 << 20,
    STATE_FOLDERS = 10, /* Slurm spreads its jobs over so many, by id. */
    MESSAGE_BYTES_MAX = 4096,
};

struct job_mover {
    const char *slurm_bin, *state_folder;
    bool counts_memory;
    FILE *list;
    GHashTable *new_ids;   /* By the old. */
    GHashTable *unsettled; /* Jobs and arrays that are more than one waiting record. */
};

/* A line of the listing. */
struct listed_job {
    char id[12], array_id[12];
    unsigned uid, gid;
};

static char *ask_slurm(struct cli *cli, const struct job_mover *mover, const char *command,
                       GError **error)
{
    char **argv = arena_words(cli->arena, g_strsplit(command, "\t", -1)), *name = argv[0];
    argv[0] = g_build_filename(mover->slurm_bin, name, NULL);
    g_free(name);
    /* Variables such as SQUEUE_USERS would hide jobs. */
    const char *conf = cli_getenv(cli, "SLURM_CONF"), *zone = cli_getenv(cli, "TZ");
    /* Without this, a long list of an array's members is cut short. */
    char **environment = g_environ_setenv(NULL, "SLURM_BITSTR_LEN", "0", true);
    if (conf)
        environment = g_environ_setenv(environment, "SLURM_CONF", conf, true);
    environment = arena_words(cli->arena,
                              zone ? g_environ_setenv(environment, "TZ", zone, true) : environment);
    char *output = NULL;
    int status;
    if (!g_spawn_sync(NULL, argv, environment, 0, NULL, NULL, &output, NULL, &status, error))
        return NULL;
    arena_keep(cli->arena, output, g_free);
    return g_spawn_check_wait_status(status, error) || fail_within(error, "%s: ", argv[0]) ? output
                                                                                           : NULL;
}

static GBytes *read_state(struct cli *cli, const struct job_mover *mover, const char *id,
                          const char *name, GError **error)
{
    return cli_read(cli,
                    arena_printf(cli->arena, "%s/hash.%lu/job.%s/%s", mover->state_folder,
                                 strtoul(id, NULL, 10) % STATE_FOLDERS, id, name),
                    JOB_FILE_BYTES_MAX, error);
}

/* The file has a count, and then each variable with a NUL after it. */
static char **environment_of(struct cli *cli, GBytes *file)
{
    size_t size;
    const char *data = g_bytes_get_data(file, &size);
    GPtrArray *variables = arena_list(cli->arena);
    for (size_t at = sizeof(uint32_t), length; at < size; at += length + 1) {
        length = strnlen(data + at, size - at);
        g_ptr_array_add(variables, arena_substring(cli->arena, data + at, length));
    }
    g_ptr_array_add(variables, NULL);
    return (char **)variables->pdata;
}

/* Without what Slurm's sbatch added, and with the way to this cluster. */
static char **environment_for_sbatch(struct cli *cli, char **stored)
{
    GPtrArray *variables = arena_list(cli->arena);
    for (; *stored; stored++)
        if (!names_include("SLURM_* WAKA_SERVER=*", *stored))
            g_ptr_array_add(variables, *stored);
    if (cli_getenv(cli, "WAKA_SERVER"))
        g_ptr_array_add(variables,
                        arena_printf(cli->arena, "WAKA_SERVER=%s", cli_getenv(cli, "WAKA_SERVER")));
    g_ptr_array_add(variables, NULL);
    return (char **)variables->pdata;
}

/* From `afterok:7_*(unfulfilled)?after:8+10(unfulfilled)` to the same with the new ids. */
static const char *new_dependencies(struct cli *cli, const struct job_mover *mover, const char *old,
                                    GError **error)
{
    if (strstr(old, "(failed)"))
        return fail_null(error, REFUSED, "its dependency can never be met");
    const char *text = "";
    while (*old) {
        size_t length = 1;
        const char *part = arena_substring(cli->arena, old, 1);
        if (*old == '(' || g_str_has_prefix(old, "_*")) {
            length = *old == '(' ? strcspn(old, ",?") : 2;
            part = "";
        } else if (*old == ':') {
            length += strspn(old + 1, G_CSET_DIGITS);
            const char *id = arena_substring(cli->arena, old + 1, length - 1);
            const char *moved = g_hash_table_lookup(mover->new_ids, id);
            if (!moved || g_hash_table_contains(mover->unsettled, id))
                return fail_null(error, REFUSED, "it waits for job %s, which is still in Slurm",
                                 id);
            part = arena_printf(cli->arena, ":%s", moved);
        }
        text = arena_printf(cli->arena, "%s%s", text, part);
        old += length;
    }
    return text;
}

/* Here, a singleton would not wait for a job that Slurm still has. */
static bool check_singleton(struct cli *cli, const struct job_mover *mover,
                            const struct slurm_waiting_job *job, unsigned uid, GError **error)
{
    if (!strstr(shown_word(cli->arena, job, "Dependency") ?: "", "singleton"))
        return true;
    const char *name = shown_line(cli->arena, job, "JobName") ?: "";
    char *text = ask_slurm(
        cli, mover,
        arena_printf(cli->arena, "squeue\t--all\t--noheader\t--user=%u\t--format=%%A %%t %%j", uid),
        error);
    if (!text)
        return false;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *id = strsep(&line, " "), *state = strsep(&line, " ");
        if (line && g_str_equal(g_strchomp(line), name) &&
            (!g_str_equal(state, "PD") || (strtoul(id, NULL, 10) < strtoul(job->id, NULL, 10) &&
                                           !g_hash_table_contains(mover->new_ids, id))))
            return fail(error, REFUSED, "it waits for job %s, which is still in Slurm",
                        cli_one_line(cli, id));
    }
    return true;
}

struct job_owner {
    const struct passwd *account;
    gid_t gid;
    mode_t umask;
    const char *folder;
};

/* In the child. A folder may be closed to root. */
static void become_owner(void *data)
{
    const struct job_owner *owner = data;
    umask(owner->umask);
    if (getuid() != owner->account->pw_uid &&
        (initgroups(owner->account->pw_name, owner->account->pw_gid) != 0 ||
         setgid(owner->gid) != 0 || setuid(owner->account->pw_uid) != 0))
        perror("cannot become its owner"), _exit(1);
    if (chdir(owner->folder) != 0)
        perror("cannot enter the folder of its submission"), _exit(1);
}

static int file_of(GBytes *bytes)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    int fd = memfd_create("script", MFD_CLOEXEC);
    size = size ? strnlen(data, size) : 0;
    if (fd >= 0 && pwrite(fd, data, size, 0) != (ssize_t)size)
        return close(fd), -1;
    return fd;
}

/* Returns the new id. sbatch is stopped once it has printed that, as a script may say --wait. */
static const char *run_sbatch(struct cli *cli, char **argv, char **environment, GBytes *script,
                              struct job_owner *owner, GError **error)
{
    int input = file_of(script), errors = memfd_create("errors", MFD_CLOEXEC), output;
    GPid pid;
    bool is_started =
        input >= 0 && errors >= 0
            ? g_spawn_async_with_pipes_and_fds(
                  NULL, (const char **)argv, (const char **)environment,
                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO, become_owner, owner,
                  input, -1, errors, NULL, NULL, 0, &pid, NULL, &output, NULL, error)
            : fail_errno(error, "memfd_create");
    char *id = arena_array(cli->arena, char, 32), message[MESSAGE_BYTES_MAX] = "";
    if (is_started) {
        ssize_t length = read(output, id, 31);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        close(output);
        id[length > 0 ? strspn(id, G_CSET_DIGITS) : 0] = '\0';
        if (!*id && pread(errors, message, sizeof message - 1, 0) >= 0)
            (void)fail(error, REFUSED, "%s", cli_one_line(cli, g_strstrip(message)));
    }
    close(input);
    close(errors);
    return *id ? id : NULL;
}

/* Slurm shows the script's arguments without their quotes. */
static void add_script(struct cli *cli, const struct slurm_waiting_job *job, GPtrArray *words)
{
    const char *command = shown_line(cli->arena, job, "Command") ?: "";
    char **parts = arena_words(cli->arena, g_strsplit(command, " ", -1));
    g_ptr_array_add(words, "/dev/stdin");
    for (char **argument = *parts ? parts + 1 : parts; *argument; argument++)
        g_ptr_array_add(words, *argument);
    g_ptr_array_add(words, NULL);
    if (g_strv_length(parts) > 2)
        cli_warn(cli, "job %s: each blank is taken to end an argument in: %s", job->id, command);
}

static const char *submit(struct cli *cli, const struct job_mover *mover,
                          const struct slurm_waiting_job *job, struct job_owner *owner,
                          GError **error)
{
    GBytes *script = read_state(cli, mover, job->array_id, "script", error);
    const char *dependencies =
        script
            ? new_dependencies(cli, mover, shown_word(cli->arena, job, "Dependency") ?: "", error)
            : NULL;
    if (!dependencies)
        return NULL;
    GPtrArray *words = arena_list(cli->arena);
    char *const first[] = {
        "/proc/self/exe", "waka",       "sbatch",
        "--hold",         "--parsable", arena_printf(cli->arena, "--dependency=%s", dependencies)};
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        g_ptr_array_add(words, first[i]);
    slurm_add_job_options(cli->arena, job, words);
    add_script(cli, job, words);
    owner->umask = strtoul(g_environ_getenv(job->environment, "SLURM_UMASK") ?: "077", NULL, 8);
    owner->folder = g_environ_getenv(job->environment, "SLURM_SUBMIT_DIR") ?: "/";
    return run_sbatch(cli, (char **)words->pdata, environment_for_sbatch(cli, job->environment),
                      script, owner, error);
}

/* Its owner could release the hold that it was submitted with. */
static bool keep_admin_hold(struct cli *cli, const struct slurm_waiting_job *job,
                            const char *new_id, GError **error)
{
    if (g_strcmp0(shown_word(cli->arena, job, "Reason"), "JobHeldAdmin") != 0)
        return true;
    struct job_control hold = {JOB_VERB(HOLD), HOLD(SYSTEM)};
    struct job_choice choice = {.id = strtoull(new_id, NULL, 10)};
    return cli_call(cli, control_request(cli, hold, choice), error) ||
           fail_within(error, "job %s lacks the hold that an administrator gave it: ", new_id);
}

static bool move_job(struct cli *cli, const struct job_mover *mover,
                     const struct listed_job *listed, GError **error)
{
    struct job_owner owner = {getpwuid(listed->uid), listed->gid};
    if (!owner.account)
        return fail(error, NOT_FOUND, "this host has no user %u", listed->uid);
    struct slurm_waiting_job job = {listed->id, listed->array_id,
                                    .counts_memory = mover->counts_memory};
    char *shown =
        ask_slurm(cli, mover, arena_printf(cli->arena, "scontrol\tshow\tjob\t%s", job.id), error);
    /* For an array's id, its members' records are shown too. */
    const char *start = arena_printf(cli->arena, "JobId=%s ", job.id);
    if (!shown || !(job.shown = strstr(shown, start)))
        return shown && fail(error, NOT_FOUND, "scontrol does not show it");
    *(strstr(job.shown, "\n\nJobId=") ?: strchrnul(job.shown, '\0')) = '\0';
    if (g_strcmp0(shown_word(cli->arena, &job, "BatchFlag"), "0") == 0 ||
        strstr(job.shown, " HetJobId="))
        return fail(error, REFUSED, "it is interactive or heterogeneous");
    if (!check_singleton(cli, mover, &job, listed->uid, error))
        return false;
    GBytes *environment = read_state(cli, mover, job.array_id, "environment", error);
    job.environment = environment ? environment_of(cli, environment) : NULL;
    const char *new_id = environment ? submit(cli, mover, &job, &owner, error) : NULL;
    if (!new_id)
        return false;

    g_autoptr(GError) unheld = NULL;
    if (!keep_admin_hold(cli, &job, new_id, &unheld))
        cli_report(cli, unheld);
    g_hash_table_insert(mover->new_ids, g_strdup(job.id), g_strdup(new_id));
    const char *line =
        arena_printf(cli->arena, "%s %s %s %s\n", job.id, new_id, owner.account->pw_name,
                     g_strcmp0(shown_word(cli->arena, &job, "Priority"), "0") ? "waiting" : "held");
    cli_print(cli, "%s", line);
    return (fputs(line, mover->list) >= 0 && fflush(mover->list) == 0) ||
           fail_errno(error, "it is job %s now, but cannot be added to the list", new_id);
}

/* In the order of submission, so that a job comes after those that it waits for. */
static int compare_listed(const void *left, const void *right)
{
    const struct listed_job *first = left, *second = right;
    return COMPARE(strtoul(first->array_id, NULL, 10), strtoul(second->array_id, NULL, 10));
}

static GArray *list_jobs(struct cli *cli, const struct job_mover *mover, GError **error)
{
    char *text = ask_slurm(cli, mover, "squeue\t--all\t--noheader\t--format=%A %F %U %G %t", error);
    GArray *jobs = arena_items(cli->arena, struct listed_job);
    for (const char *line; (line = strsep(&text, "\n")) && *line;) {
        g_auto(GStrv) cells = g_strsplit(line, " ", -1);
        if (!g_regex_match_simple("^(\\d{1,10} ){4}[A-Z]{1,3}$", line, G_REGEX_RAW, 0))
            return fail_null(error, INVALID, "squeue printed '%s', which is not a job", line);
        struct listed_job job = {.uid = strtoul(cells[2], NULL, 10),
                                 .gid = strtoul(cells[3], NULL, 10)};
        g_strlcpy(job.id, cells[0], sizeof job.id);
        g_strlcpy(job.array_id, cells[1], sizeof job.array_id);
        if (!g_str_equal(cells[4], "PD") || !g_str_equal(job.id, job.array_id))
            g_hash_table_add(mover->unsettled, arena_printf(cli->arena, "%s", job.array_id));
        if (g_str_equal(cells[4], "PD") && !g_hash_table_contains(mover->new_ids, job.id))
            g_array_append_val(jobs, job);
    }
    g_array_sort(jobs, compare_listed);
    return *error ? NULL : jobs;
}

static bool open_list(struct cli *cli, struct job_mover *mover, const char *path, GError **error)
{
    if (!(mover->list = fopen(path, "ae")))
        return fail_errno(error, "cannot write %s", path);
    arena_keep(cli->arena, mover->list, (GDestroyNotify)(void *)fclose);
    char **lines = import_read_lines(cli, path, error);
    for (unsigned i = 0; lines && lines[i]; i++) {
        if (*lines[i] && !g_regex_match_simple("^\\d+ +\\d+( |$)", lines[i], G_REGEX_RAW, 0))
            return fail(error, INVALID, "%s: this is not an old and a new id",
                        import_place(cli->arena, path, i));
        const char *old = strsep(&lines[i], " ");
        if (lines[i])
            g_hash_table_insert(
                mover->new_ids, g_strdup(old),
                g_strndup(g_strchug(lines[i]), strspn(g_strchug(lines[i]), G_CSET_DIGITS)));
    }
    return lines;
}

static bool find_state(struct cli *cli, struct job_mover *mover, GError **error)
{
    const char *config = ask_slurm(cli, mover, "scontrol\tshow\tconfig", error);
    const char *line = config ? strstr(config, "\nStateSaveLocation") : NULL;
    const char *path = line ? strchr(line, '/') : NULL;
    mover->counts_memory =
        config && g_regex_match_simple("\nSelectTypeParameters *=.*_MEMORY", config,
                                       G_REGEX_RAW | G_REGEX_CASELESS, 0);
    if (path)
        mover->state_folder = arena_substring(cli->arena, path, strcspn(path, "\n"));
    return path || (config && fail(error, INVALID,
                                   "%s/scontrol shows no StateSaveLocation, so it is not Slurm's",
                                   mover->slurm_bin));
}

bool import_slurm_jobs(struct cli *outer, const struct arguments *arguments, GError **error)
{
    struct job_mover mover = {
        arguments->operands[0],
        .new_ids = arena_table_full(outer->arena, g_str_hash, g_str_equal, g_free, g_free),
        .unsettled = arena_table(outer->arena, g_str_hash, g_str_equal)};
    GArray *jobs;
    if (!cli_ask_time(outer, error) || !find_state(outer, &mover, error) ||
        !open_list(outer, &mover, arguments->operands[1], error) ||
        !(jobs = list_jobs(outer, &mover, error)))
        return false;
    for (unsigned i = 0; i < jobs->len && !ferror(mover.list); i++) {
        cli_scoped(cli, outer);
        const struct listed_job *job = &g_array_index(jobs, struct listed_job, i);
        g_autoptr(GError) cause = NULL;
        if (!move_job(cli, &mover, job, &cause)) {
            g_prefix_error(&cause, "job %s stays in Slurm: ", job->id);
            cli_report(cli, cause);
        }
    }
    return true;
}
