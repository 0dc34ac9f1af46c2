#include "cmd/lib/sim/history.h"

#include "cmd/lib/history/query.h"
#include "cmd/lib/history/writer.h"
#include "proto/base/idioms.h"

struct sim_history {
    struct store *store;
    struct history_writer *writer;
};

struct sim_history *sim_history_new(const char *directory, GError **error)
{
    struct store *store = store_open(directory, "history", STORE_SCRATCH, error);
    return store ? new_struct(struct sim_history, store, history_writer_new(store)) : NULL;
}

void sim_history_free(struct sim_history *history)
{
    history_writer_free(history->writer);
    store_close(history->store);
    g_free(history);
}

void sim_history_observe(struct sim_history *history, const struct model *model, struct key key,
                         const void *record)
{
    history_writer_observe(history->writer, model, key, record);
}

void sim_history_finish(struct sim_history *history, const struct model *model,
                        struct moment moment, uint64_t index, const Waka__Entry *entry)
{
    /* The store needs only the entry's position, and with no rows it has nothing to fail at. */
    Waka__Entry without_rows = *entry;
    without_rows.n_rows = 0;
    store_apply(history->store, index, &without_rows, NULL);
    history_writer_finish(history->writer, model, moment, index, entry);
}

const Waka__Reply *sim_history_answer(const struct sim_history *history,
                                      const struct replica_state *state, struct moment moment,
                                      const Waka__Caller *caller,
                                      const Waka__HistoryRequest *request)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct history_source source = {history->store, state->model, state_blob_reader(state)};
    Waka__HistoryReply content = WAKA__HISTORY_REPLY__INIT;
    oneof_set(&content, page, history_read(&source, caller, request, arena, &error));

    Waka__Reply reply = WAKA__REPLY__INIT;
    reply.now_s = moment.now_s;
    reply.cluster_name = state->model->cluster->name;
    reply.time_zone = (char *)g_time_zone_get_identifier(moment.zone);
    if (error) {
        reply.status = error_status(error);
        reply.message = error->message;
    } else {
        oneof_set(&reply, history, &content);
    }
    return message_copy(&reply);
}
