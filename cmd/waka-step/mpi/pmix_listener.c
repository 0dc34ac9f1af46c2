#include "cmd/waka-step/mpi/pmix_listener.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cmd/waka-step/mpi/pmix_host.h"
#include "cmd/waka-step/mpi/pmix_start.h"
#include "cmd/waka-step/mpi/progress.h"
#include "cmd/waka-step/mpi/task_variable.h"
#include "proto/error.h"

enum {
    COPY_BYTES = 16 << 10,
    GREETING_PATIENCE_S =
        120, /* The kernel holds a connection back until it has data, or so long. */
};

static const struct mpi_step *step;
static uint16_t port;

/* Both sides read whatever else they are doing, so a write does not wait for long. */
static bool copy(int from, int to)
{
    char bytes[COPY_BYTES];
    ssize_t size = read(from, bytes, sizeof bytes);
    return size > 0 && send(to, bytes, size, MSG_NOSIGNAL) == size;
}

static void *relay(void *data)
{
    g_autofree struct pollfd *ends = data;
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    while (poll(ends, 2, -1) > 0 && (!ends[0].revents || copy(ends[0].fd, ends[1].fd)) &&
           (!ends[1].revents || copy(ends[1].fd, ends[0].fd)))
        continue;
    close(ends[0].fd);
    close(ends[1].fd);
    return NULL;
}

/* On a thread, since libpmix's greeting blocks and the main thread must not. */
static bool start_relay(int task, const struct sockaddr_in *address)
{
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 || connect(server, (const struct sockaddr *)address, sizeof *address) != 0)
        return false;
    struct pollfd ends[] = {{task, POLLIN}, {server, POLLIN}};
    GThread *thread = g_thread_try_new("relay", relay, g_memdup2(ends, sizeof ends), NULL);
    if (thread)
        g_thread_unref(thread);
    return thread;
}

/* Any user of the node can connect. A task's greeting names its namespace, which is a secret. */
static bool is_from_task(int connection)
{
    char greeting[COPY_BYTES];
    ssize_t size = recv(connection, greeting, sizeof greeting, MSG_PEEK | MSG_DONTWAIT);
    pmix_proc_t first = step_proc(step, 0);
    return size > 0 && memmem(greeting, size, first.nspace, strlen(first.nspace));
}

static gboolean fail_to_serve(void)
{
    progress_fail(1, "cannot take a connection for PMIx on %s: %s", step->node_names[step->node],
                  g_strerror(errno));
    return G_SOURCE_REMOVE;
}

static gboolean on_connection(int listener, GIOCondition condition, void *unused)
{
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return errno == EAGAIN || errno == ECONNABORTED || fail_to_serve();
    if (!is_from_task(connection)) {
        close(connection);
        return G_SOURCE_CONTINUE;
    }
    const struct sockaddr_in *address = pmix_host_address();
    return address && (start_relay(connection, address) || fail_to_serve());
}

bool pmix_listener_open(const struct mpi_step *begun, GError **error)
{
    step = begun;
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) != 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){GREETING_PATIENCE_S},
                   sizeof(int)) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        return fail_errno(error, "cannot listen on loopback for PMIx");
    port = ntohs(address.sin_port);
    g_unix_fd_add(listener, G_IO_IN, on_connection, NULL);
    return true;
}

void pmix_listener_tell_task(unsigned rank, char ***environment)
{
    /* Each version of the client reads the address under a name of its own. */
    static const char *const names[] = {"PMIX_SERVER_URI2", "PMIX_SERVER_URI21", "PMIX_SERVER_URI3",
                                        "PMIX_SERVER_URI4", "PMIX_SERVER_URI41"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        task_variable_set(environment, names[i], WAKA_PMIX_SERVER_NAME ".%u;tcp4://127.0.0.1:%u",
                          step->node, port);
    task_variable_set(environment, "PMIX_HOSTNAME", "%s", step->node_names[step->node]);
    task_variable_set(environment, "PMIX_NAMESPACE", "%s", step_proc(step, rank).nspace);
    task_variable_set(environment, "PMIX_RANK", "%u", rank);
    task_variable_set(environment, "PMIX_SECURITY_MODE", "native");
    task_variable_set(environment, "PMIX_GDS_MODULE", "hash");
}
