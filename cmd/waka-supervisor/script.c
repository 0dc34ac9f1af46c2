#include "cmd/waka-supervisor/script.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/login.h"
#include "cmd/waka-supervisor/output.h"
#include "cmd/waka-supervisor/step_orders.h"
#include "cmd/waka-supervisor/stream.h"
#include "cmd/waka-supervisor/task.h"
#include "proto/base/exit_status.h"
#include "proto/base/job_settings.h"
#include "proto/base/job_tmp.h"

/* Nothing here is freed: the process execs or exits. */
struct start {
    const struct run_spec *spec;
    const struct run_context *run; /* NULL in a process that is not one of the job's. */
    struct result *failure;
    const struct passwd *owner;
    gid_t group_id;
    bool has_stream;
    bool is_for_steps; /* It has a stream too, which it shares with the server-to-be. */
};

/* Once the job's error file is open, its owner finds the reason there too. */
static _Noreturn void exit_with_failure(const struct start *start)
{
    if (start->has_stream)
        stream_fail(start->failure->note);
    if (start->is_for_steps)
        stream_refuse(STREAM_FD, PACKET_FAILED, start->failure->note);
    dprintf(STDERR_FILENO, "waka: %s\n", start->failure->note);
    _exit(EXIT_FAILURE);
}

__attribute__((format(printf, 3, 4))) static _Noreturn void
give_up(const struct start *start, int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(start->failure->note, sizeof start->failure->note, format, arguments);
    va_end(arguments);
    start->failure->exit_status = exit_status;
    exit_with_failure(start);
}

/* Every user can read a job's note, so it has `what` in place of a path that the owner chose. */
static _Noreturn void give_up_over_path(const struct start *start, int exit_status,
                                        const char *verb, const char *what, const char *path)
{
    const char *cause = strerror(errno);
    if (start->has_stream)
        give_up(start, exit_status, "cannot %s %s: %s", verb, path, cause);
    result_set(start->failure, exit_status, "cannot %s its %s: %s", verb, what, cause);
    dprintf(STDERR_FILENO, "waka: cannot %s %s: %s\n", verb, path, cause);
    _exit(EXIT_FAILURE);
}

static char *text_of(const struct start *start, enum field field)
{
    return field_text(start->spec, field);
}

static void *allocated(const struct start *start, void *memory)
{
    if (!memory)
        give_up(start, RUN_RETRY_START, "out of memory");
    return memory;
}

static const char *path_within(const struct start *start, const char *directory, const char *path)
{
    if (*path == '/')
        return path;
    char *joined = NULL;
    return allocated(start, asprintf(&joined, "%s/%s", directory, path) < 0 ? NULL : joined);
}

/* A group that had no name on the submit host comes as its number. */
static gid_t find_group(const struct start *start)
{
    const char *name = text_of(start, FIELD_GROUP);
    if (!*name)
        return start->owner->pw_gid;
    const struct group *group = getgrnam(name);
    if (group)
        return group->gr_gid;
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    if (*end || number >= (gid_t)-1)
        give_up(start, RUN_RETRY_START, "the group %s is not known on this node", name);
    return (gid_t)number;
}

static void find_owner(struct start *start)
{
    const char *user = text_of(start, FIELD_USER);
    start->owner = getpwnam(user);
    if (!start->owner)
        give_up(start, RUN_RETRY_START, "the user %s is not known on this node", user);
    if (geteuid() != 0 && geteuid() != start->owner->pw_uid)
        give_up(start, RUN_RETRY_START, "the agent is not root, so it cannot run the jobs of %s",
                user);
    start->group_id = geteuid() == 0 ? find_group(start) : getegid();
}

static void enter_stages(const struct start *start)
{
    if (!stages_enter(start->run, start->failure))
        exit_with_failure(start);
}

static void prepare_node(const struct start *start)
{
    start->failure->concerns_owner = false;
    struct owner_ids owner = {start->owner->pw_uid, start->group_id};
    if (!stages_prepare(start->run, owner, start->failure))
        exit_with_failure(start);
    enter_stages(start);
    kill(getppid(), PREPARED_SIGNAL);
    start->failure->concerns_owner = true;
}

static void become_owner(const struct start *start)
{
    const struct passwd *owner = start->owner;
    if (geteuid() == 0 && (initgroups(owner->pw_name, owner->pw_gid) != 0 ||
                           setgid(start->group_id) != 0 || setuid(owner->pw_uid) != 0))
        give_up(start, RUN_RETRY_START, "cannot become %s: %m", owner->pw_name);
}

static void check_script_is_in_reach(const struct start *start)
{
    const struct passwd *owner = start->owner;
    if (access(text_of(start, FIELD_SCRIPT_PATH), R_OK) != 0)
        give_up(start, RUN_RETRY_START, "%s cannot reach %s: %m", owner->pw_name,
                text_of(start, FIELD_SCRIPT_PATH));
}

/* Of two entries with one name, the later counts. */
static mode_t find_umask(const struct start *start, const char *assignment)
{
    const char *text = "";
    struct value entries = start->spec->fields[FIELD_ENVIRONMENT];
    for (char *entry = entries.text; entry < entries.text + entries.size;
         entry += strlen(entry) + 1)
        if (strncmp(entry, assignment, strlen(assignment)) == 0)
            text = entry + strlen(assignment);
    char *end;
    unsigned long mask = strtoul(text, &end, 8);
    return end > text && !*end && mask <= JOB_UMASK_MAX ? mask : JOB_UMASK_PRIVATE;
}

static int open_output(const struct start *start, enum output output)
{
    int fd = output_open(start->spec, output, start->owner->pw_dir,
                         find_umask(start, JOB_OUTPUT_UMASK_VARIABLE "="));
    if (fd < 0)
        give_up(start, RUN_NO_OUTPUT, "cannot open its %s file: %m",
                output == OUTPUT_ERRORS ? "error" : "output");
    return fd;
}

static void open_streams(const struct start *start)
{
    int output = open_output(start, OUTPUT_STANDARD);
    int errors = *text_of(start, FIELD_ERROR_PATH) ? open_output(start, OUTPUT_ERRORS) : output;
    if (dup2(output, STDOUT_FILENO) < 0 || dup2(errors, STDERR_FILENO) < 0)
        give_up(start, RUN_RETRY_START, "cannot set up the standard streams: %m");
    const char *path =
        *text_of(start, FIELD_INPUT_PATH) ? text_of(start, FIELD_INPUT_PATH) : "/dev/null";
    int input = open(path_within(start, start->owner->pw_dir, path), O_RDONLY | O_CLOEXEC);
    if (input < 0 || dup2(input, STDIN_FILENO) < 0)
        give_up_over_path(start, RUN_NOT_STARTED, "open", "input file", path);
}

/* A home that is missing may be the node's fault; a directory that the user chose is not. */
static void enter_start_directory(const struct start *start)
{
    const char *chosen = text_of(start, FIELD_START_DIRECTORY);
    const char *home = start->owner->pw_dir;
    const char *directory = *chosen ? path_within(start, home, chosen) : home;
    if (chdir(directory) != 0)
        give_up_over_path(start, *chosen ? RUN_NOT_STARTED : RUN_RETRY_START, "enter",
                          *chosen ? "starting directory" : "owner's home", directory);
    setenv("PWD", directory, true);
}

static char *owner_shell(const struct start *start)
{
    return *start->owner->pw_shell ? start->owner->pw_shell : "/bin/sh";
}

static void set_number(const char *name, long number)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%ld", number);
    setenv(name, text, true);
}

static void set_slurms_variables(const struct start *start)
{
    set_number("SLURM_JOB_UID", start->owner->pw_uid);
    set_number("SLURM_JOB_GID", start->group_id);
    if (!start->has_stream)
        set_number("SLURM_TASK_PID", getpid());
}

static void set_environment(const struct start *start)
{
    umask(find_umask(start, JOB_UMASK_VARIABLE "="));
    clearenv();
    struct value entries = start->spec->fields[FIELD_ENVIRONMENT];
    for (char *entry = entries.text; entry < entries.text + entries.size;
         entry += strlen(entry) + 1)
        if (strchr(entry, '='))
            putenv(entry);

    setenv("TMPDIR", start->run->temporary, true);
    if (strcmp(getenv("TMP") ?: "", SAME_AS_TMPDIR) == 0)
        setenv("TMP", start->run->temporary, true);
    setenv("HOME", start->owner->pw_dir, true);
    setenv("LOGNAME", start->owner->pw_name, true);
    setenv("USER", start->owner->pw_name, true);
    setenv("SHELL", owner_shell(start), true);
    if (*text_of(start, FIELD_SLURM_RUN))
        set_slurms_variables(start);
    else
        setenv("PBS_O_WORKDIR", start->owner->pw_dir, false);
    const char *submitters_path = getenv("PBS_O_PATH");
    setenv("PATH", submitters_path ? submitters_path : JOB_DEFAULT_PATH, false);
}

/* Adds the interpreter, and its one argument if it has one, as the kernel reads a `#!` line. Doing
 * that here lets the spool be mounted noexec. Returns how many words there were. */
static size_t read_interpreter(const struct start *start, char **words)
{
    const char *script = text_of(start, FIELD_SCRIPT);
    if (strncmp(script, "#!", 2) != 0)
        return 0;
    script += 2 + strspn(script + 2, " \t");
    size_t length = strcspn(script, "\n");
    while (length && strchr(" \t\r", script[length - 1]))
        length--;
    if (!length)
        return 0;

    char *rest = allocated(start, strndup(script, length));
    words[0] = strsep(&rest, " \t");
    if (!rest)
        return 1;
    words[1] = rest + strspn(rest, " \t");
    return 2;
}

/* An interpreter that is missing is left to fail at once, with its own exit status. */
static char **after_profile(const struct start *start, char **words, size_t script_index)
{
    bool is_wanted = getenv(JOB_LOGIN_VARIABLE);
    unsetenv(JOB_LOGIN_VARIABLE);
    if (!is_wanted || (strchr(words[0], '/') && access(words[0], X_OK) != 0))
        return words;
    struct login login = {
        .owner_shell = owner_shell(start),
        .shell_is_chosen = *text_of(start, FIELD_SHELL),
        .umask = find_umask(start, JOB_UMASK_VARIABLE "="),
        .directory = getenv("PWD"),
        .path = getenv("PATH"),
        .temporary = start->run->temporary,
    };
    words = login_prepare(&login, words, script_index);
    if (!words)
        give_up(start, RUN_RETRY_START, "cannot prepare its login shell: %m");
    return words;
}

static char **command_line(const struct start *start)
{
    struct value arguments = start->spec->fields[FIELD_ARGUMENTS];
    char **words = allocated(start, calloc(arguments.size + 4, sizeof *words));
    char *shell = text_of(start, FIELD_SHELL);
    size_t count = *shell ? 0 : read_interpreter(start, words);
    if (!count)
        words[count++] = *shell ? shell : owner_shell(start);
    size_t script_index = count;
    words[count++] = text_of(start, FIELD_SCRIPT_PATH);
    for (char *word = arguments.text; word < arguments.text + arguments.size;
         word += strlen(word) + 1)
        words[count++] = word;
    return after_profile(start, words, script_index);
}

void script_become(const struct run_context *context, struct result *failure)
{
    struct start start = {.spec = context->spec, .run = context, .failure = failure};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    closefrom(STDERR_FILENO + 1);
    setsid();   /* So that the script's `kill 0` spares the supervisor. */
    umask(022); /* For the prologue. */

    failure->concerns_owner = true;
    find_owner(&start);
    prepare_node(&start);
    if (role_of(start.spec) != RUNS_SCRIPT)
        _exit(EXIT_SUCCESS);
    become_owner(&start);
    check_script_is_in_reach(&start);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* A change of user would have cleared it. */
    open_streams(&start);
    set_environment(&start);
    enter_start_directory(&start);

    char **words = command_line(&start);
    closefrom(STDERR_FILENO + 1); /* Name services may have opened some. */
    execvp(words[0], words);
    give_up_over_path(&start, RUN_NOT_EXECUTABLE, "execute", "interpreter", words[0]);
}

void script_become_task(const struct run_context *context, int stream_fd)
{
    struct run_context task = *context;
    task.step_kind = "task";
    struct start start = {context->spec, &task, &(struct result){0}, .has_stream = true};
    stream_adopt(stream_fd);
    dup2(STDOUT_FILENO, RUN_SPEC_FD);
    setsid();
    find_owner(&start);
    enter_stages(&start);
    become_owner(&start);
    set_environment(&start);
    enter_start_directory(&start);
    task_serve();
}

/* The socket of orders waits as standard input, since all above the stream is closed. */
void script_become_step_server(const struct run_context *context, int stream_fd, int orders_fd,
                               uint32_t next_step)
{
    struct run_context server = *context;
    server.step_kind = "steps";
    struct start start = {context->spec, &server, &(struct result){0}, .is_for_steps = true};
    dup2(orders_fd, STDIN_FILENO);
    dup2(stream_fd, STREAM_FD);
    closefrom(STREAM_FD + 1);
    setsid();
    find_owner(&start);
    enter_stages(&start);
    become_owner(&start);
    set_environment(&start);
    struct value setup = start.spec->fields[FIELD_STEP_SETUP];
    int setup_fd = memfd_create("setup", 0);
    char *program = text_of(&start, FIELD_STEP_PROGRAM), number[16];
    snprintf(number, sizeof number, "%u", next_step);
    if (write(setup_fd, setup.text, setup.size) < 0 || access(program, X_OK) != 0 ||
        chdir("/") != 0)
        give_up(&start, RUN_NOT_STARTED, "cannot start %s: %m", program);
    dup2(STDIN_FILENO, STEP_ORDERS_FD);
    dup2(setup_fd, STEP_SETUP_FD);
    closefrom(STEP_ORDERS_FD + 1);
    execl(program, "waka-step", number, NULL);
    _exit(EXIT_FAILURE);
}

void script_deliver_output(const struct run_spec *spec)
{
    struct start start = {spec, .failure = &(struct result){0}};
    closefrom(STDERR_FILENO + 1);
    find_owner(&start);
    become_owner(&start);
    _exit(output_deliver(spec) ? EXIT_SUCCESS : EXIT_FAILURE);
}

void script_add_reason(const struct run_spec *spec, const char *reason, int exit_status)
{
    struct start start = {spec, .failure = &(struct result){0}};
    closefrom(STDERR_FILENO + 1);
    find_owner(&start);
    become_owner(&start);
    output_add_reason(spec, start.owner->pw_dir, reason, exit_status);
    _exit(EXIT_SUCCESS);
}

void script_send_output(const struct run_spec *spec)
{
    struct start start = {spec, .failure = &(struct result){0}, .has_stream = true};
    stream_adopt(STREAM_FD);
    find_owner(&start);
    if (start.owner->pw_uid == 0 && !*text_of(&start, FIELD_MAY_BE_ROOT))
        give_up(&start, RUN_NO_OUTPUT, "root's files are sent only to a replica's host");
    become_owner(&start);
    output_serve(spec, start.owner->pw_dir);
}
