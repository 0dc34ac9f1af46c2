#include "cmd/waka-step/task_start.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utmp.h>

#include "cmd/waka-step/binding.h"
#include "cmd/waka-step/environment.h"
#include "cmd/waka-step/rlimits.h"
#include "proto/base/idioms.h"
#include "proto/base/job_settings.h"
#include "proto/base/step_path.h"

#define PID_VARIABLE "SLURM_TASK_PID"

/* What all of the node's tasks are started with. */
struct starter {
    const struct step_layout *layout;
    struct channel *above;
    struct arena *arena;
    GHashTable *files; /* Descriptors of those for output, by path. Tasks may share one. */
    char **environment;
    const char *directory;
};

/* All that a child needs is made before the fork, since MPI's library has threads. */
struct task_plan {
    int streams[3], mpi_fd;
    bool has_terminal;
    char **words, **environment;
    struct thread_set threads;
};

/* The child */

static void complain(const struct starter *starter, const char *what, const char *name,
                     const char *sequel)
{
    dprintf(STDERR_FILENO, "waka: %s: cannot %s %s: %s%s\n", starter->layout->node_name, what, name,
            strerrordesc_np(errno), sequel);
}

/* As with Slurm, a program may be in the directory itself, and the exit status is the error. */
static _Noreturn void execute(const struct starter *starter, char **words, char **environment)
{
    if (g_environ_getenv(environment, "PATH"))
        environ = environment;
    execvpe(words[0], words, environment);
    if (errno == ENOENT)
        execve(words[0], words, environment);
    int status = errno;
    complain(starter, "execute", words[0], "");
    _exit(status);
}

static _Noreturn void become_task(const struct starter *starter, const struct task_plan *plan)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (plan->has_terminal)
        login_tty(plan->streams[0]);
    else
        setsid();
    for (int fd = 0; fd <= STDERR_FILENO && !plan->has_terminal; fd++)
        dup2(plan->streams[fd], fd);
    closefrom(dup2(plan->mpi_fd, MPI_TASK_FD) < 0 ? MPI_TASK_FD : MPI_TASK_FD + 1);
    fcntl(MPI_TASK_FD, F_SETFD, 0); /* It may have had that number already. */
    for (int fd = STDERR_FILENO + 1; fd < MPI_TASK_FD; fd++)
        close(fd);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    sched_setaffinity(0, sizeof plan->threads.sets, plan->threads.sets); /* Fails if empty. */
    rlimits_set_for_task(starter->layout->command);
    char *pid = (char *)g_environ_getenv(plan->environment, PID_VARIABLE);
    snprintf(pid, strlen(pid) + 1, "%d", getpid());
    if (chdir(starter->directory) != 0) {
        complain(starter, "enter", starter->directory, "; going to /tmp instead");
        if (chdir("/tmp") != 0)
            _exit(EXIT_FAILURE);
    }
    execute(starter, plan->words, plan->environment);
}

/* Streams */

/* Where the stream is for this task: a file's path, or NULL for the client. */
static const char *path_of(const struct starter *starter, const Waka__StepStream *stream,
                           unsigned rank)
{
    const struct step_layout *layout = starter->layout;
    if (stream->is_for_one && stream->rank != rank)
        return "/dev/null";
    if (!stream->path.len)
        return NULL;
    struct step_path_place place = {layout->ranks.number, rank, layout->ranks.node,
                                    layout->node_name};
    return arena_keep(starter->arena,
                      step_path(layout->command, arena_text(starter->arena, stream->path), place),
                      g_free);
}

static bool open_input(const struct starter *starter, struct step_task *task, int *fd,
                       GError **error)
{
    const char *path = path_of(starter, starter->layout->command->input, task->rank);
    if (path)
        return (*fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)) >= 0 ||
               fail_errno(error, "cannot open %s", path);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    *fd = ends[0];
    task->input_fd = ends[1];
    return true;
}

static int open_output_file(const struct starter *starter, const char *path, GError **error)
{
    int fd = GPOINTER_TO_INT(g_hash_table_lookup(starter->files, path));
    int flags = starter->layout->command->appends ? 0 : O_TRUNC;
    fd = fd ?: open(path, flags | O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666);
    if (fd < 0)
        set_errno_error(error, "cannot open %s", path);
    else
        g_hash_table_insert(starter->files, (char *)path, GINT_TO_POINTER(fd));
    return fd;
}

static bool open_output(const struct starter *starter, unsigned rank, struct task_output *output,
                        int *fd, GError **error)
{
    const struct step_layout *layout = starter->layout;
    const Waka__StepCommand *command = layout->command;
    const char *path =
        path_of(starter, output->kind == PACKET_OUTPUT ? command->output : command->errors, rank);
    if (path && (output->file_fd = open_output_file(starter, path, error)) < 0)
        return false;
    if (path && !command->labels)
        return (*fd = fcntl(output->file_fd, F_DUPFD_CLOEXEC, 0)) >= 0 ||
               fail_errno(error, "cannot open %s", path);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot make a pipe");
    output->fd = ends[0];
    *fd = ends[1];
    output->keeps_lines = layout->ranks.n_tasks > 1 && !command->is_unbuffered;
    if (command->labels)
        snprintf(output->label, sizeof output->label,
                 "%*u: ", snprintf(NULL, 0, "%u", layout->ranks.n_tasks - 1), rank);
    return true;
}

static bool open_streams(const struct starter *starter, struct step_task *task,
                         struct task_plan *plan, GError **error)
{
    const Waka__StepCommand *command = starter->layout->command;
    plan->has_terminal = task->has_terminal = command->has_terminal && task->rank == 0;
    if (!task->has_terminal)
        return open_input(starter, task, &plan->streams[0], error) &&
               open_output(starter, task->rank, &task->outputs[0], &plan->streams[1], error) &&
               open_output(starter, task->rank, &task->outputs[1], &plan->streams[2], error);
    struct winsize window = {.ws_row = command->rows, .ws_col = command->columns};
    return (openpty(&task->input_fd, &plan->streams[0], NULL, NULL, &window) == 0 &&
            (task->outputs[0].fd = dup(task->input_fd)) >= 0) ||
           fail_errno(error, "cannot open a terminal");
}

/* The parent */

/* The rank's place among the program's, or -1 if it is not one of them. */
static int64_t place_among(const Waka__StepCommand__Program *program, unsigned rank)
{
    int64_t place = 0;
    for (size_t i = 0; i + 1 < program->n_bounds; i += 2) {
        if (rank >= program->bounds[i] && rank < program->bounds[i + 1])
            return place + rank - program->bounds[i];
        place += program->bounds[i + 1] - program->bounds[i];
    }
    return -1;
}

/* `place` is -1 for words that have no patterns. */
static char **copy_words(struct arena *arena, const ProtobufCBinaryData *words, size_t count,
                         unsigned rank, int64_t place)
{
    char **copies = arena_array(arena, char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        GString *word = g_string_new(arena_text(arena, words[i]));
        if (place >= 0) {
            g_string_replace(word, "%t", arena_printf(arena, "%u", rank), 0);
            g_string_replace(word, "%o", arena_printf(arena, "%" G_GINT64_FORMAT, place), 0);
        }
        copies[i] = arena_keep(arena, g_string_free(word, false), g_free);
    }
    return copies;
}

static char **words_of_task(struct arena *arena, const Waka__StepCommand *command, unsigned rank,
                            GError **error)
{
    if (!command->n_programs)
        return copy_words(arena, command->words, command->n_words, rank, -1);
    for (size_t i = 0; i < command->n_programs; i++) {
        const Waka__StepCommand__Program *program = command->programs[i];
        int64_t place = place_among(program, rank);
        if (place >= 0 && program->n_words)
            return copy_words(arena, program->words, program->n_words, rank, place);
    }
    return fail_null(error, INVALID, "no line of the file has a command for task %u", rank);
}

static void tell_binding(const struct starter *starter, unsigned rank, const struct task_plan *plan)
{
    g_autofree char *threads = binding_text(&plan->threads);
    g_autofree char *line =
        g_strdup_printf("cpu-bind: %s, task %u: %s\n", starter->layout->node_name, rank,
                        *threads ? threads : "the node binds no jobs");
    channel_put(starter->above, PACKET_ERRORS, line, MIN(strlen(line), PACKET_BYTES_MAX));
}

static bool start_task(const struct starter *starter, unsigned place, struct step_task *task,
                       GError **error)
{
    const struct step_layout *layout = starter->layout;
    struct task_plan plan = {{-1, -1, -1},
                             -1,
                             .environment =
                                 environment_of_task(layout, starter->environment, place),
                             .threads = binding_of_task(layout, place)};
    if (layout->command->tells_binding)
        tell_binding(starter, task->rank, &plan);
    plan.words = words_of_task(starter->arena, layout->command, task->rank, error);
    bool is_ready = plan.words && open_streams(starter, task, &plan, error) &&
                    (layout->command->without_mpi ||
                     mpi_prepare_task(task->rank, &plan.environment, &plan.mpi_fd, error));
    pid_t pid = is_ready ? fork() : -1;
    if (pid == 0)
        become_task(starter, &plan);
    if (is_ready && pid < 0)
        set_errno_error(error, "cannot start a process");
    task->pid = MAX(pid, 0);

    const int given[] = {plan.streams[0], plan.streams[1], plan.streams[2], plan.mpi_fd};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        if (given[i] >= 0)
            close(given[i]);
    const int kept[] = {task->input_fd, task->outputs[0].fd, task->outputs[1].fd};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        fcntl(kept[i], F_SETFL, O_NONBLOCK);
    g_strfreev(plan.environment);
    return pid > 0;
}

static bool check_ranks(const struct step_layout *layout, GError **error)
{
    const Waka__StepCommand *command = layout->command;
    const Waka__StepStream *streams[] = {command->input, command->output, command->errors};
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        if (streams[i]->is_for_one && streams[i]->rank >= layout->ranks.n_tasks)
            return fail(error, INVALID, "the step has no task %u; for a file, write ./%u",
                        streams[i]->rank, streams[i]->rank);
    return true;
}

bool task_start_all(const struct step_layout *layout, struct channel *above,
                    struct step_task *tasks, GError **error)
{
    const Waka__StepCommand *command = layout->command;
    g_autoptr(Arena) arena = arena_new();
    /* The child writes its id over the zeros. */
    char **environment =
        g_environ_setenv(environment_of_step(layout), PID_VARIABLE, "0000000", true);
    struct starter starter = {layout,
                              above,
                              arena,
                              arena_table(arena, g_str_hash, g_str_equal),
                              arena_words(arena, environment),
                              arena_text(arena, command->directory)};
    umask(command->umask & JOB_UMASK_MAX);
    bool has_started = check_ranks(layout, error);
    for (unsigned place = 0; place < layout->ranks.n_local_tasks; place++) {
        tasks[place] = (struct step_task){
            layout->ranks.local_ranks[place], .input_fd = -1,
            .outputs = {{-1, -1, above, PACKET_OUTPUT}, {-1, -1, above, PACKET_ERRORS}}};
        has_started = has_started && start_task(&starter, place, &tasks[place], error);
    }
    return has_started;
}
