#include "cmd/lib/commands/slurm/queue/changes.h"

#include "cmd/lib/commands/slurm/queue/requests.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/model/array.h"

enum {
    CHANGES_AT_ONCE = 1000
};

struct row_chooser {
    struct arena *arena;
    GArray *rows;
};

static Waka__Ranges *indices_of(struct arena *arena, const struct queue_row *row)
{
    Waka__Ranges *indices = arena_message(arena, waka__ranges);
    for (size_t i = 0; i < ranges_pieces(row->places); i++)
        ranges_append(arena, indices, array_index_at(row->array, row->places->bounds[2 * i]),
                      array_index_at(row->array, row->places->bounds[2 * i + 1] - 1));
    return indices;
}

static void choose_row(struct cli *cli, const struct queue_row *row, void *data)
{
    struct row_chooser *chooser = data;
    uint64_t id = row->overview->id;
    struct chosen_row chosen = {
        {row->places ? job_number(id) : id, row->places ? indices_of(chooser->arena, row) : NULL,
         .is_implied = true},
        row->state,
        row->overview->holds,
        g_str_equal(row->overview->user, cli->user),
    };
    g_array_append_val(chooser->rows, chosen);
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct chosen_row *left = left_row, *right = right_row;
    return COMPARE(right->state == SLURM_PENDING, left->state == SLURM_PENDING)
               ?: job_id_compare(right->choice.id, left->choice.id);
}

GArray *changes_choose(struct cli *cli, const struct job_query *query, size_t *known,
                       GError **error)
{
    struct row_chooser chooser = {cli->arena, arena_items(cli->arena, struct chosen_row)};
    if (!job_rows_visit(cli, query, choose_row, &chooser, known, error)) {
        slurm_fail_loading(cli, "jobs", error);
        return NULL;
    }
    g_array_sort(chooser.rows, compare_rows);
    return chooser.rows;
}

static bool send_some(struct cli *cli, struct job_control control, const struct chosen_row *rows,
                      size_t count, refusal_visitor *refused, void *data, GError **error)
{
    const Waka__Request **requests = arena_array(cli->arena, const Waka__Request *, count);
    const GError **refusals = arena_array(cli->arena, const GError *, count);
    for (size_t i = 0; i < count; i++)
        requests[i] = control_request(cli, control, rows[i].choice);
    if (!cli_call_many(cli, requests, count, refusals, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (slurm_is_unreachable(refusals[i])) {
            g_propagate_error(error, g_error_copy(refusals[i]));
            return false;
        }
        if (refusals[i])
            refused(cli, rows[i].choice, refusals[i], data);
    }
    return true;
}

bool changes_send(struct cli *cli, struct job_control control, const GArray *rows,
                  refusal_visitor *refused, void *data, GError **error)
{
    for (unsigned first = 0; first < rows->len; first += CHANGES_AT_ONCE) {
        cli_scoped(for_some, cli);
        if (!send_some(for_some, control, &g_array_index(rows, struct chosen_row, first),
                       MIN(rows->len - first, CHANGES_AT_ONCE), refused, data, error))
            return slurm_fail_loading(for_some, "jobs", error);
    }
    return true;
}

const char *changes_refusal_text(struct arena *arena, const GError *refusal)
{
    switch (error_status(refusal)) {
    case WAKA__STATUS__STATUS_NOT_FOUND:
        return "Invalid job id specified";
    case WAKA__STATUS__STATUS_DENIED:
        return arena_printf(arena, "Access/permission denied (%s)", refusal->message);
    default:
        return refusal->message;
    }
}
