#include "cmd/waka/host_io.h"

#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/lib/commands/tables.h"
#include "proto/base/idioms.h"
#include "proto/client/servers.h"
#include "sched/rules/dispatch.h"

#define PROBE_TIMEOUT_MS 250

struct host_io {
    client_maker *make_client;
    struct waka_client *client; /* A command that needs no cluster never makes one. */
};

static GBytes *read_file(void *data, const char *path, size_t size_max, GError **error)
{
    const char *name = path ?: "standard input";
    FILE *stream = path ? fopen(path, "re") : stdin;
    if (!stream)
        return fail_errno_null(error, "%s", name);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    guint8 block[16384];
    for (size_t size; bytes->len <= size_max && (size = fread(block, 1, sizeof block, stream));)
        g_byte_array_append(bytes, block, size);
    bool is_whole = !ferror(stream) || fail_errno(error, "%s", name);
    if (path)
        fclose(stream);
    return is_whole ? g_byte_array_free_to_bytes(g_steal_pointer(&bytes)) : NULL;
}

static bool make_folder(void *data, const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "cannot make %s", path);
}

static bool is_read(const Waka__Request *request)
{
    const struct rule *rule = rule_of(request);
    return rule ? rule->kind != RULE_WRITE : request->noun_case == NOUN(HISTORY);
}

static struct waka_client *client_of(struct host_io *host_io, GError **error)
{
    if (!host_io->client)
        host_io->client =
            host_io->make_client(&(struct waka_client_options){.is_read = is_read}, error);
    return host_io->client;
}

static const Waka__Reply *call_cluster(void *data, const Waka__Request *request, GError **error)
{
    struct waka_client *client = client_of(data, error);
    return client ? waka_call(client, request, error) : NULL;
}

static bool call_cluster_many(void *data, const Waka__Request *const *requests, size_t count,
                              const Waka__Reply **replies, GError **error)
{
    struct waka_client *client = client_of(data, error);
    if (client)
        waka_call_many(client, requests, count, replies);
    return client != NULL;
}

static bool connect_stream(void *data, const Waka__Request *request,
                           struct buffered_socket *buffered, GError **error)
{
    struct host_io own = {((const struct host_io *)data)->make_client};
    scoped_message const Waka__Reply *reply = call_cluster(&own, request, error);
    if (reply)
        client_take_socket(own.client, buffered);
    waka_client_free(own.client);
    return reply != NULL;
}

static bool has_cluster(void *data)
{
    const struct host_io *host_io = data;
    declare_request(request, cluster, describe, NOTHING);
    g_autoptr(WakaClient) client =
        host_io->make_client(&(struct waka_client_options){.timeout_ms = PROBE_TIMEOUT_MS}, NULL);
    scoped_message const Waka__Reply *reply = client ? waka_call(client, &request, NULL) : NULL;
    return reply != NULL;
}

static void sleep_ms(void *data, unsigned duration_ms)
{
    poll(NULL, 0, (int)duration_ms);
}

static volatile sig_atomic_t has_been_interrupted;

static void note_interrupt(int number)
{
    has_been_interrupted = true;
}

/* A shell has its background commands ignore SIGINT, and that is left so. */
static void catch_once(int number)
{
    struct sigaction old,
        once = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(number, &once, NULL);
}

static bool was_interrupted(void *data)
{
    if (!has_been_interrupted) {
        catch_once(SIGINT);
        catch_once(SIGTERM);
    }
    return has_been_interrupted;
}

int host_io_run(const struct command *const *commands, char *const *argv, client_maker *make_client)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autofree char *directory = g_get_current_dir();
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    mode_t mask = umask(0);
    umask(mask);
    struct winsize terminal;
    struct host_io host_io = {make_client};
    struct cli cli = {
        .out = stdout,
        .err = stderr,
        .commands = commands,
        .dialects = all_dialects,
        .columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 ? terminal.ws_col : 0,
        .user = g_get_user_name(),
        .host = g_get_host_name(),
        .directory = directory,
        .environment = environ,
        .umask = &mask,
        .moment = {g_get_real_time() / G_USEC_PER_SEC, zone},
        .data = &host_io,
        .read = read_file,
        .make_folder = make_folder,
        .call = call_cluster,
        .call_many = call_cluster_many,
        .connect = connect_stream,
        .has_cluster = has_cluster,
        .sleep = sleep_ms,
        .was_interrupted = was_interrupted,
    };
    int status = cli_run(&cli, argv);
    waka_client_free(host_io.client);
    return status;
}
