/* Ranks publish their addresses, and learn each other's in one of two ways. A fence gathers those
 * of all nodes. A direct modex asks one node for those of one rank.
 *
 * libpmix calls its host on a thread of its own, so each call is handed to the main thread. It may
 * be answered from any. */
#include "cmd/waka-step/mpi/pmix_host.h"

#include "cmd/waka-step/mpi/pmix_start.h"
#include "cmd/waka-step/mpi/progress.h"

/* A call from libpmix, with those of the fields that it has. */
struct upcall {
    unsigned rank;
    int code;
    unsigned node;
    uint32_t question;
    GBytes *bytes;
    pmix_op_cbfunc_t on_done;
    pmix_modex_cbfunc_t on_result;
    void *context;
};

/* Begins a direct modex's question, and its answer, where the rank's data follows. Big-endian. */
struct modex_header {
    uint32_t is_answer;
    uint32_t question;
    uint32_t rank;
};

static const struct mpi_step *step;
static bool was_started, is_running;
static GQueue fences;         /* The first is being gathered. */
static GHashTable *questions; /* Those that await their answer, by number. */

static pmix_status_t hand_over(GSourceFunc function, struct upcall call)
{
    g_idle_add_full(G_PRIORITY_DEFAULT, function, g_memdup2(&call, sizeof call), NULL);
    return PMIX_SUCCESS;
}

static gboolean finish(struct upcall *call)
{
    if (call->on_done)
        call->on_done(PMIX_SUCCESS, call->context);
    g_bytes_unref(call->bytes);
    g_free(call);
    return G_SOURCE_REMOVE;
}

static void finish_with(struct upcall *call, pmix_status_t status, const void *data, size_t size)
{
    char *copy = g_memdup2(data, size);
    call->on_result(status, copy, size, call->context, g_free, copy);
    finish(call);
}

static gboolean note_connected(void *call)
{
    progress_rank_began(((struct upcall *)call)->rank);
    return finish(call);
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t on_done,
                                  void *context)
{
    return hand_over(note_connected,
                     (struct upcall){proc->rank, .on_done = on_done, .context = context});
}

static gboolean note_finalized(void *call)
{
    progress_rank_finalized(((struct upcall *)call)->rank);
    return finish(call);
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t on_done,
                                  void *context)
{
    return hand_over(note_finalized,
                     (struct upcall){proc->rank, .on_done = on_done, .context = context});
}

static gboolean note_aborted(void *data)
{
    struct upcall *call = data;
    progress_rank_aborted(call->rank, call->code);
    return finish(call);
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object, int code, const char text[],
                              pmix_proc_t procs[], size_t n_procs, pmix_op_cbfunc_t on_done,
                              void *context)
{
    return hand_over(note_aborted,
                     (struct upcall){proc->rank, code, .on_done = on_done, .context = context});
}

static void gather_first_fence(void)
{
    const struct upcall *fence = g_queue_peek_head(&fences);
    if (fence)
        step->gather(MPI_CHANNEL_PMIX, g_bytes_get_data(fence->bytes, NULL),
                     g_bytes_get_size(fence->bytes));
}

static gboolean queue_fence(void *call)
{
    g_queue_push_tail(&fences, call);
    if (fences.length == 1)
        gather_first_fence();
    return G_SOURCE_REMOVE;
}

void pmix_host_gathered(const void *data, size_t size)
{
    struct upcall *fence = g_queue_pop_head(&fences);
    if (fence)
        finish_with(fence, PMIX_SUCCESS, data, size);
    gather_first_fence();
}

/* A fence among only some nodes' ranks is for MPI_Comm_spawn() and its like, which need mpirun. */
static pmix_status_t on_fence(const pmix_proc_t procs[], size_t n_procs, const pmix_info_t info[],
                              size_t n_info, char *own, size_t size, pmix_modex_cbfunc_t on_result,
                              void *context)
{
    if (step->n_nodes > 1 && n_procs != step->n_tasks && procs[0].rank != PMIX_RANK_WILDCARD)
        return PMIX_ERR_NOT_SUPPORTED;
    return hand_over(queue_fence, (struct upcall){.bytes = g_bytes_new(own, size),
                                                  .on_result = on_result,
                                                  .context = context});
}

/* With `bytes`, the call is an answer. */
static void send_modex(const struct upcall *call)
{
    struct modex_header header = {g_htonl(call->bytes != NULL), g_htonl(call->question),
                                  g_htonl(call->rank)};
    g_autoptr(GString) message = g_string_new_len((const char *)&header, sizeof header);
    if (call->bytes)
        g_string_append_len(message, g_bytes_get_data(call->bytes, NULL),
                            g_bytes_get_size(call->bytes));
    step->send(call->node, MPI_CHANNEL_PMIX, message->str, message->len);
}

static gboolean send_question(void *data)
{
    static uint32_t n_asked;
    struct upcall *call = data;
    call->question = ++n_asked;
    g_hash_table_insert(questions, &call->question, call);
    send_modex(call);
    return G_SOURCE_REMOVE;
}

static pmix_status_t on_direct_modex(const pmix_proc_t *proc, const pmix_info_t info[],
                                     size_t n_info, pmix_modex_cbfunc_t on_result, void *context)
{
    if (!g_str_equal(proc->nspace, step_proc(step, 0).nspace) || proc->rank >= step->n_tasks ||
        step->node_of_rank[proc->rank] == step->node)
        return PMIX_ERR_NOT_FOUND;
    return hand_over(send_question,
                     (struct upcall){proc->rank, .node = step->node_of_rank[proc->rank],
                                     .on_result = on_result, .context = context});
}

static gboolean send_answer(void *call)
{
    send_modex(call);
    return finish(call);
}

static void on_published(pmix_status_t status, char *data, size_t size, void *context)
{
    g_autofree struct upcall *call = context;
    call->bytes = g_bytes_new(data, status == PMIX_SUCCESS ? size : 0);
    hand_over(send_answer, *call);
}

/* libpmix waits until the rank has published. */
static void hear_question(unsigned node, uint32_t question, unsigned rank)
{
    pmix_proc_t proc = step_proc(step, rank);
    struct upcall call = {rank, .node = node, .question = question};
    if (pmix_host_address())
        libpmix.server_dmodex_request(&proc, on_published, g_memdup2(&call, sizeof call));
}

static void hear_answer(uint32_t question, const char *data, size_t size)
{
    void *call;
    if (g_hash_table_steal_extended(questions, &question, NULL, &call))
        finish_with(call, size ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, data, size);
}

void pmix_host_received(unsigned node, const void *data, size_t size)
{
    struct modex_header header;
    if (size < sizeof header)
        return;
    memcpy(&header, data, sizeof header);
    if (header.is_answer)
        hear_answer(g_ntohl(header.question), (const char *)data + sizeof header,
                    size - sizeof header);
    else
        hear_question(node, g_ntohl(header.question), g_ntohl(header.rank));
}

/* libpmix itself notes which files to remove after a task, but only if its host has this. */
static pmix_status_t on_job_control(const pmix_proc_t *proc, const pmix_proc_t targets[],
                                    size_t n_targets, const pmix_info_t info[], size_t n_info,
                                    pmix_info_cbfunc_t on_done, void *context)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

void pmix_host_begin(const struct mpi_step *begun)
{
    step = begun;
    questions = g_hash_table_new(g_int_hash, g_int_equal);
}

const struct sockaddr_in *pmix_host_address(void)
{
    static pmix_server_module_t host = {.client_connected = on_connected,
                                        .client_finalized = on_finalized,
                                        .abort = on_abort,
                                        .fence_nb = on_fence,
                                        .direct_modex = on_direct_modex,
                                        .job_control = on_job_control};
    static struct sockaddr_in address;
    g_autoptr(GError) error = NULL;
    if (!was_started && !(is_running = pmix_start(step, &host, &address, &error)))
        progress_fail(1, "cannot start PMIx on %s: %s", step->node_names[step->node],
                      error->message);
    was_started = true;
    return is_running ? &address : NULL;
}

void pmix_host_end(void)
{
    if (is_running)
        libpmix.server_finalize();
}
