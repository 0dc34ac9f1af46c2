#include "cmd/wakad/http/api.h"

#include <fcntl.h>
#include <unistd.h>

#include "cmd/lib/commands/tables.h"
#include "cmd/wakad/dispatch.h"
#include "proto/auth/token.h"
#include "proto/base/idioms.h"
#include "sched/rules/cluster/revocations.h"

enum {
    /* A command has one request out at a time, and each is for a page of bounded size. So this
     * bounds what the API can add to one turn of the loop, however many are watching. */
    COMMANDS_AT_ONCE = 2,
    TURN_WAIT_S = 20,
    /* A longer answer is sent as it is printed. Its command then goes at the reader's pace, so it
     * gives up its turn and is counted apart. */
    WHOLE_ANSWER_BYTES_MAX = 8 << 20,
    STREAMS_AT_ONCE = 8,
    /* A replica holds each for a second while there is no leader. */
    ATTEMPTS_MAX = 3,
};

static const struct route {
    const char *path; /* One that ends with a slash is followed by the command's operand. */
    const char *command;
    const char *parameters; /* The command's options. Those that take a value end with `=`. */
} routes[] = {
    {"timeline", "timeline", "stale"},
    {"queue", "queue", "user= class= skip= count="},
    {"jobs", "jobs", "all members user= queue= stale"},
    {"jobs/", "jobs", "members stale"},
    {"why/", "why", ""},
    {"nodes", "nodes", "stale"},
    {"reservations", "reservation list", "stale"},
    {"reservations/", "reservation show", "stale"},
    {"fairshare", "fairshare", "stale"},
    {"quota/", "quota", "stale"},
    {"cluster", "cluster status", ""},
    {"config", "config show", "stale"},
    {"config/log", "config log", "count= stale"},
    {"config/", "config show", "stale"},
    {0},
};

struct api {
    struct replica *replica;
    struct loop_call *loop_call;
    GAsyncQueue *turns;   /* Holds an item for each command that may start. */
    GAsyncQueue *streams; /* Likewise for each that may go on. */
};

/* One request to the API. */
struct api_request {
    struct api *api;
    const char *token; /* NULL if there is none. */
    const Waka__Caller *caller;
    GError *denial;

    const Waka__Request *request; /* The one that is out. */
    GAsyncQueue *replies;
    Waka__Status last_status;
};

struct api *api_new(struct replica *replica, struct loop_call *loop_call)
{
    struct arena *arena = replica->arena;
    struct api *api = arena_struct(arena, struct api, replica, loop_call);
    api->turns = arena_keep(arena, g_async_queue_new(), (GDestroyNotify)g_async_queue_unref);
    api->streams = arena_keep(arena, g_async_queue_new(), (GDestroyNotify)g_async_queue_unref);
    for (int i = 0; i < COMMANDS_AT_ONCE; i++)
        g_async_queue_push(api->turns, api);
    for (int i = 0; i < STREAMS_AT_ONCE; i++)
        g_async_queue_push(api->streams, api);
    return api;
}

/* On the loop */

/* Without a token the caller is nobody, who owns no job and has no level. */
static void identify(void *data)
{
    struct api_request *api_request = data;
    const struct replica *replica = api_request->api->replica;
    if (!api_request->token) {
        Waka__Caller nobody = WAKA__CALLER__INIT;
        api_request->caller = message_copy(&nobody);
        return;
    }
    scoped_message const Waka__Token *token = token_verify(
        credentials_roots(replica->credentials), api_request->token, NULL, &api_request->denial);
    if (token && revocations_check_token(replica->state->model, token, &api_request->denial))
        api_request->caller =
            credentials_token_caller(replica->credentials, token, &api_request->denial);
}

static void deliver(void *data, const Waka__Reply *reply)
{
    g_autoptr(GAsyncQueue) replies = data;
    g_async_queue_push(replies, message_pack(reply));
}

static void submit(void *data)
{
    const struct api_request *api_request = data;
    dispatch_request(api_request->api->replica,
                     pending_of_request(api_request->request, api_request->caller, deliver,
                                        g_async_queue_ref(api_request->replies)));
}

/* On the command's thread */

static const Waka__Reply *call_once(struct api_request *api_request, GError **error)
{
    api_request->last_status = WAKA__STATUS__STATUS_UNAVAILABLE;
    if (!loop_call_run(api_request->api->loop_call, submit, api_request))
        return fail_null(error, UNAVAILABLE, "this replica is stopping");
    g_autoptr(GBytes) packed = g_async_queue_pop(api_request->replies);
    const Waka__Reply *reply = message_unpack(
        &waka__reply__descriptor, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    if (reply)
        api_request->last_status = reply->status;
    else
        (void)fail(error, FAILED, "the reply cannot be read");
    return reply;
}

static bool is_passing(Waka__Status status)
{
    return status == WAKA__STATUS__STATUS_UNAVAILABLE || status == WAKA__STATUS__STATUS_INTERRUPTED;
}

/* The request gets no id, without which the leader refuses any write. */
static const Waka__Reply *call(void *data, const Waka__Request *request, GError **error)
{
    struct api_request *api_request = data;
    scoped_message const Waka__Request *shared = message_copy(request);
    if (!shared)
        return fail_usage_null(error, "the request holds text that is not UTF-8");
    api_request->request = shared;
    for (int attempt = 1;; attempt++) {
        const Waka__Reply *reply = call_once(api_request, error);
        if (!reply || !is_passing(reply->status) || attempt == ATTEMPTS_MAX)
            return reply;
        message_unref(reply);
    }
}

/* A command that prints into a pipe. */
struct command_run {
    struct api_request api_request;
    char **words;
    int pipe[2];
    GThread *thread; /* NULL once it has been joined. */
    int exit_status;
    char *error_text;
};

static void *run_command(void *data)
{
    struct command_run *run = data;
    size_t error_size;
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    g_autoptr(GAsyncQueue) replies = g_async_queue_new();
    run->api_request.replies = replies;
    struct cli setup = {
        .out = fdopen(run->pipe[1], "w"),
        .err = open_memstream(&run->error_text, &error_size),
        .user = run->api_request.caller->user,
        .host = "",
        .commands = all_commands,
        .dialects = all_dialects,
        .directory = "/",
        .moment = {g_get_real_time() / G_USEC_PER_SEC, zone},
        .data = &run->api_request,
        .call = call,
    };
    run->exit_status = cli_run(&setup, run->words);
    fclose(setup.out);
    fclose(setup.err);
    return NULL;
}

/* On the connection's thread */

static struct http_answer refusal(unsigned status, const char *message)
{
    json_auto_t *object = json_pack("{so}", "error", json_text(message));
    char *text = json_dumps(object, JSON_ENSURE_ASCII);
    return (struct http_answer){status, "application/json", g_bytes_new_take(text, strlen(text))};
}

static struct http_answer failure(const struct api_request *api_request, int exit_status,
                                  const char *message)
{
    if (is_passing(api_request->last_status))
        return refusal(MHD_HTTP_SERVICE_UNAVAILABLE, message);
    if (api_request->last_status == WAKA__STATUS__STATUS_DENIED)
        return api_request->token
                   ? refusal(MHD_HTTP_FORBIDDEN, message)
                   : refusal(MHD_HTTP_UNAUTHORIZED, "this needs an administrator's token");
    if (exit_status == EXIT_USAGE || api_request->last_status == WAKA__STATUS__STATUS_INVALID)
        return refusal(MHD_HTTP_BAD_REQUEST, message);
    bool is_fault = api_request->last_status == WAKA__STATUS__STATUS_FAILED ||
                    api_request->last_status == WAKA__STATUS__STATUS_UNSUPPORTED;
    return refusal(is_fault ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_NOT_FOUND, message);
}

/* NULL if the process is short of descriptors or threads. */
static struct command_run *run_start(const struct api_request *api_request, char **words)
{
    g_autofree struct command_run *run =
        new_struct(struct command_run, {.api = api_request->api, .token = api_request->token});
    if (pipe2(run->pipe, O_CLOEXEC) != 0)
        return NULL;
    run->api_request.caller = message_ref(api_request->caller);
    run->words = g_strdupv(words);
    run->thread = g_thread_try_new("api", run_command, run, NULL);
    if (run->thread)
        return g_steal_pointer(&run);
    close(run->pipe[0]);
    close(run->pipe[1]);
    message_unref(run->api_request.caller);
    g_strfreev(run->words);
    return NULL;
}

static ssize_t run_read(void *data, char *buffer, size_t size)
{
    struct command_run *run = data;
    ssize_t got = TEMP_FAILURE_RETRY(read(run->pipe[0], buffer, size));
    if (got != 0)
        return got;
    g_clear_pointer(&run->thread, g_thread_join);
    return run->exit_status ? -1 : 0;
}

/* A command that is still listing stops when it cannot write. */
static void run_free(struct command_run *run)
{
    close(run->pipe[0]);
    g_clear_pointer(&run->thread, g_thread_join);
    message_unref(run->api_request.caller);
    g_strfreev(run->words);
    g_free(run->error_text);
    g_free(run);
}

static void end_stream(void *data)
{
    struct api *api = ((struct command_run *)data)->api_request.api;
    run_free(data);
    g_async_queue_push(api->streams, api);
}

static GBytes *read_beginning(struct command_run *run)
{
    GByteArray *printed = g_byte_array_new();
    char piece[16 << 10];
    for (ssize_t size;
         printed->len < WHOLE_ANSWER_BYTES_MAX && (size = run_read(run, piece, sizeof piece)) > 0;)
        g_byte_array_append(printed, (const guint8 *)piece, size);
    return g_byte_array_free_to_bytes(printed);
}

/* Takes `run`. */
static struct http_answer answer_of(struct command_run *run)
{
    g_autoptr(GBytes) printed = read_beginning(run);
    if (run->thread && g_async_queue_try_pop(run->api_request.api->streams))
        return (struct http_answer){MHD_HTTP_OK, "application/json", g_steal_pointer(&printed),
                                    .rest = {run_read, end_stream, run}};
    struct http_answer answer;
    if (run->thread)
        answer = refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "too many long answers are being sent");
    else if (run->exit_status)
        answer = failure(&run->api_request, run->exit_status,
                         g_strstrip(strchr(run->error_text, ' ') ?: run->error_text));
    else
        answer = (struct http_answer){MHD_HTTP_OK, "application/json", g_steal_pointer(&printed)};
    run_free(run);
    return answer;
}

/* From an address to a command's words */

struct argv_builder {
    const struct route *route;
    GStrvBuilder *words;
    char *unknown; /* The first parameter that the route does not have. */
};

static enum MHD_Result add_parameter(void *data, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    struct argv_builder *argv_builder = data;
    g_auto(GStrv) known = g_strsplit(argv_builder->route->parameters, " ", -1);
    g_autofree char *name = g_strconcat(key, value ? "=" : "", NULL);
    if (!g_strv_contains((const char *const *)known, name)) {
        argv_builder->unknown = g_steal_pointer(&name);
        return MHD_NO;
    }
    g_autofree char *option = g_strconcat("--", name, value, NULL);
    g_strv_builder_add(argv_builder->words, option);
    return MHD_YES;
}

static const struct route *find_route(const char *path, const char **operand)
{
    for (const struct route *route = routes; route->path; route++) {
        if (!g_str_has_prefix(path, route->path))
            continue;
        *operand = path + strlen(route->path);
        if (g_str_has_suffix(route->path, "/") == (**operand != '\0'))
            return route;
    }
    return NULL;
}

static char **words_of(const struct http_request *request, GError **error)
{
    const char *operand;
    const struct route *route = find_route(request->path + strlen(API_PREFIX), &operand);
    if (!route)
        return fail_null(error, NOT_FOUND, "the API has no such address");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) command = g_strsplit(route->command, " ", -1);
    g_strv_builder_add(words, "waka");
    g_strv_builder_addv(words, (const char **)command);
    struct argv_builder argv_builder = {route, words};
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                              &argv_builder);
    g_autofree char *unknown = argv_builder.unknown;
    if (unknown)
        return fail_null(error, INVALID, "'%s' is not a parameter of this address, which has: %s",
                         unknown, *route->parameters ? route->parameters : "none");
    g_strv_builder_add_many(words, "--json", "--", *operand ? operand : NULL, NULL);
    return g_strv_builder_end(words);
}

static struct http_answer answer_caller(struct api_request *api_request,
                                        const struct http_request *request)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = words_of(request, &error);
    if (error)
        return refusal(error_status(error) == WAKA__STATUS__STATUS_NOT_FOUND ? MHD_HTTP_NOT_FOUND
                                                                             : MHD_HTTP_BAD_REQUEST,
                       error->message);
    GAsyncQueue *turns = api_request->api->turns;
    void *turn = g_async_queue_timeout_pop(turns, TURN_WAIT_S * G_TIME_SPAN_SECOND);
    if (!turn)
        return refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "this replica is busy with other viewers");
    struct command_run *run = run_start(api_request, words);
    struct http_answer answer =
        run ? answer_of(run) : refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "this replica is overloaded");
    g_async_queue_push(turns, turn);
    answer.replica_id = api_request->api->replica->id;
    return answer;
}

struct http_answer api_answer(struct api *api, const struct http_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *authorization = http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (authorization ? g_ascii_strncasecmp(authorization, scheme, strlen(scheme)) != 0
                      : request->is_tls)
        return refusal(MHD_HTTP_UNAUTHORIZED,
                       "this needs a token from `waka token`, as `Authorization: Bearer TOKEN`");
    struct api_request api_request = {api, authorization ? authorization + strlen(scheme) : NULL};
    if (!loop_call_run(api->loop_call, identify, &api_request))
        return refusal(MHD_HTTP_SERVICE_UNAVAILABLE, "this replica is stopping");
    g_autoptr(GError) denial = api_request.denial;
    scoped_message const Waka__Caller *caller = api_request.caller;
    return caller ? answer_caller(&api_request, request)
                  : refusal(MHD_HTTP_UNAUTHORIZED, denial->message);
}
