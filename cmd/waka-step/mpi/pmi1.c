/* A task sends one line and waits for one. What it puts, others may get after the next barrier:
 *
 *     cmd=put kvsname=waka.7.0 key=card-0 value=10.0.0.1:4000     cmd=put_result rc=0
 *     cmd=barrier_in                                              cmd=barrier_out rc=0
 *     cmd=get kvsname=waka.7.0 key=card-1                         cmd=get_result rc=0 value=... */
#include "cmd/waka-step/mpi/pmi1.h"

#include <glib-unix.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cmd/waka-step/mpi/process_mapping.h"
#include "cmd/waka-step/mpi/progress.h"
#include "cmd/waka-step/mpi/task_variable.h"
#include "proto/error.h"

enum {
    KVSNAME_BYTES_MAX = 256,
    KEY_BYTES_MAX = 64,
    VALUE_BYTES_MAX = 1024,
    LINE_BYTES_MAX = 4096,
};

struct pmi1_client {
    unsigned rank;
    int socket; /* -1 once it is closed. */
    GString *input;
};

static const struct mpi_step *step;
static GPtrArray *clients;
static GHashTable *values;
static GString *new_pairs; /* Put since the last barrier. A NUL ends each key and each value. */
static unsigned n_in_barrier;

/* A task that leaves its replies unread loses them. */
G_GNUC_PRINTF(2, 3) static void reply(const struct pmi1_client *client, const char *format, ...)
{
    g_autofree char *line = format_varargs(format);
    if (client->socket >= 0)
        send(client->socket, line, strlen(line), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* What follows `name=`, or "". A `value` takes the rest of the line, and any other one word. */
static char *field(const char *line, const char *name)
{
    size_t length = strlen(name);
    for (const char *word = line; *(word += strspn(word, " \t")); word += strcspn(word, " \t")) {
        if (strncmp(word, name, length) != 0 || word[length] != '=')
            continue;
        word += length + 1;
        return g_str_equal(name, "value") ? g_strdup(word) : g_strndup(word, strcspn(word, " \t"));
    }
    return g_strdup("");
}

/* Without the mapping, ranks find out who shares a node by comparing host names. */
static void store_mapping(void)
{
    static const char key[] = "PMI_process_mapping";
    static bool was_tried;
    if (was_tried)
        return;
    was_tried = true;
    g_autofree char *mapping = process_mapping(step);
    if (strlen(mapping) < VALUE_BYTES_MAX)
        g_hash_table_insert(values, g_strdup(key), g_steal_pointer(&mapping));
}

static void on_init(struct pmi1_client *client, const char *line)
{
    g_autofree char *version = field(line, "pmi_version");
    if (g_str_equal(version, "2")) {
        progress_fail(1, "task %u asks for PMI-2, and only PMI-1 and PMIx are offered",
                      client->rank);
        return;
    }
    store_mapping();
    progress_rank_began(client->rank);
    reply(client, "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1\n");
}

static void on_finalize(struct pmi1_client *client, const char *line)
{
    progress_rank_finalized(client->rank);
    reply(client, "cmd=finalize_ack rc=0\n");
}

static void on_abort(struct pmi1_client *client, const char *line)
{
    g_autofree char *code = field(line, "exitcode");
    progress_rank_aborted(client->rank, *code ? strtol(code, NULL, 10) : 1);
}

static void on_get_maxes(struct pmi1_client *client, const char *line)
{
    reply(client, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n", KVSNAME_BYTES_MAX,
          KEY_BYTES_MAX, VALUE_BYTES_MAX);
}

static void on_get_name(struct pmi1_client *client, const char *line)
{
    reply(client, "cmd=my_kvsname rc=0 kvsname=waka.%" PRIu64 ".%u\n", step->job, step->number);
}

static void on_get_size(struct pmi1_client *client, const char *line)
{
    reply(client, "cmd=universe_size rc=0 size=%u\n", step->n_tasks);
}

static void on_put(struct pmi1_client *client, const char *line)
{
    char *key = field(line, "key"), *value = field(line, "value");
    g_string_append_len(new_pairs, key, strlen(key) + 1);
    g_string_append_len(new_pairs, value, strlen(value) + 1);
    g_hash_table_insert(values, key, value);
    reply(client, "cmd=put_result rc=0\n");
}

static void on_get(struct pmi1_client *client, const char *line)
{
    g_autofree char *key = field(line, "key");
    const char *value = g_hash_table_lookup(values, key);
    if (value)
        reply(client, "cmd=get_result rc=0 value=%s\n", value);
    else
        reply(client, "cmd=get_result rc=-1 msg=no_such_key\n");
}

static void on_barrier(struct pmi1_client *client, const char *line)
{
    if (++n_in_barrier != step->n_local_tasks)
        return;
    step->gather(MPI_CHANNEL_PMI1, new_pairs->str, new_pairs->len);
    g_string_truncate(new_pairs, 0);
}

void pmi1_gathered(const void *data, size_t size)
{
    const char *pairs = data;
    for (size_t at = 0; at < size;) {
        char *key = g_strndup(pairs + at, strnlen(pairs + at, size - at));
        at = MIN(at + strlen(key) + 1, size);
        char *value = g_strndup(pairs + at, strnlen(pairs + at, size - at));
        at += strlen(value) + 1;
        g_hash_table_insert(values, key, value);
    }
    n_in_barrier = 0;
    for (unsigned i = 0; i < clients->len; i++)
        reply(clients->pdata[i], "cmd=barrier_out rc=0\n");
}

/* Each has a function, or a reply that never changes. */
static const struct pmi1_command {
    const char *name;
    void (*answer)(struct pmi1_client *client, const char *line);
    const char *reply;
} commands[] = {
    {"init", on_init},
    {"finalize", on_finalize},
    {"abort", on_abort},
    {"get_maxes", on_get_maxes},
    {"get_my_kvsname", on_get_name},
    {"get_universe_size", on_get_size},
    {"get_appnum", .reply = "cmd=appnum rc=0 appnum=0"},
    {"put", on_put},
    {"get", on_get},
    {"barrier_in", on_barrier},
    {"publish_name", .reply = "cmd=publish_result info=not_supported rc=1 msg=not_supported"},
    {"unpublish_name", .reply = "cmd=unpublish_result info=not_supported rc=1 msg=not_supported"},
    {"lookup_name", .reply = "cmd=lookup_result info=not_supported rc=1 msg=not_supported"},
};

static void answer(struct pmi1_client *client, const char *line)
{
    g_autofree char *name = field(line, "cmd");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_str_equal(commands[i].name, name))
            continue;
        if (commands[i].answer)
            commands[i].answer(client, line);
        else
            reply(client, "%s\n", commands[i].reply);
        return;
    }
    g_autofree char *shown = g_strescape(line, NULL);
    if (g_str_has_prefix(line, "mcmd=spawn"))
        progress_fail(1, "task %u called MPI_Comm_spawn, which needs mpirun", client->rank);
    else
        progress_fail(1, "task %u wrote \"%.60s\" to PMI_FD, which is no request of PMI-1",
                      client->rank, shown);
}

static void answer_whole_lines(struct pmi1_client *client)
{
    GString *input = client->input;
    for (char *end; (end = memchr(input->str, '\n', input->len));) {
        *end = '\0';
        answer(client, input->str);
        g_string_erase(input, 0, end + 1 - input->str);
    }
    if (input->len > LINE_BYTES_MAX) {
        progress_fail(1, "task %u wrote a line of over %d bytes to PMI_FD", client->rank,
                      LINE_BYTES_MAX);
        g_string_truncate(input, 0);
    }
}

static gboolean on_readable(int fd, GIOCondition condition, void *data)
{
    struct pmi1_client *client = data;
    char bytes[LINE_BYTES_MAX];
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size <= 0) {
        close(fd);
        client->socket = -1;
        return G_SOURCE_REMOVE;
    }
    g_string_append_len(client->input, bytes, size);
    answer_whole_lines(client);
    return G_SOURCE_CONTINUE;
}

void pmi1_begin(const struct mpi_step *begun)
{
    step = begun;
    clients = g_ptr_array_new();
    values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    new_pairs = g_string_new(NULL);
}

bool pmi1_prepare_task(unsigned rank, char ***environment, int *fd, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot make a socket for PMI-1");
    struct pmi1_client *client = new_struct(struct pmi1_client, rank, ends[0], g_string_new(NULL));
    g_ptr_array_add(clients, client);
    g_unix_fd_add(ends[0], G_IO_IN, on_readable, client);
    *fd = ends[1];
    task_variable_set(environment, "PMI_FD", "%d", MPI_TASK_FD);
    task_variable_set(environment, "PMI_RANK", "%u", rank);
    task_variable_set(environment, "PMI_SIZE", "%u", step->n_tasks);
    return true;
}
