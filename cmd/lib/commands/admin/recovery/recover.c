/* `waka recover`: one replica's state becomes a new cluster, of which it is the only member. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/recovery/commands.h"
#include "cmd/lib/commands/admin/recovery/restore.h"
#include "proto/base/idioms.h"
#include "proto/link/link.h"
#include "sched/model/members.h"
#include "store/marker_files.h"
#include "store/store.h"

struct probe {
    uint64_t id;
    const char *address;
    bool answers;
};

static void add_probe(GArray *probes, const struct replica_folder *self, uint64_t id,
                      const char *address)
{
    if (id != self->id)
        g_array_append_vals(probes, &(struct probe){id, address}, 1);
}

/* Of struct probe: every other replica that this one knows of. */
static GArray *list_others(const struct replica_folder *self, const struct model *model)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    for (size_t i = 0; i < self->settings->member_count; i++)
        add_probe(probes, self, self->settings->members[i].id, self->settings->members[i].address);
    const Waka__Member *member;
    for_each_member_row (member, model)
        if (!member->removed)
            add_probe(probes, self, member->id, member->address);
    return probes;
}

static void on_opened(struct link *link, void *probe)
{
    ((struct probe *)probe)->answers = true;
    link_close(link);
}

static void on_closed(struct link *link, const GError *reason, void *probe)
{
}

static bool check_others_are_gone(const struct replica_folder *self, const struct model *model,
                                  GError **error)
{
    static const struct link_handler handler = {.opened = on_opened, .closed = on_closed};
    g_autoptr(GArray) probes = list_others(self, model);
    uv_loop_t loop;
    uv_loop_init(&loop);
    for_each_item (struct probe, probe, probes)
        link_connect(&loop, probe->address, self->credentials, probe->id, &handler, probe);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    for_each_item (const struct probe, probe, probes)
        if (probe->answers)
            return fail(error, WRONG_STATE,
                        "replica %" PRIu64 " still answers at %s. If a majority can run, start it "
                        "and recover nothing; if not, stop them all and recover the one that has "
                        "applied the most",
                        probe->id, probe->address);
    return true;
}

static bool check_confirmed(const struct replica_folder *self, const struct replica_state *state,
                            const char *typed, GError **error)
{
    const char *name = state->model->cluster->name;
    return g_strcmp0(typed, name) == 0 ||
           fail(error, REFUSED,
                "nothing was changed. This would make replica %" PRIu64 " the only member of %s, "
                "and lose whatever came after its index %" PRIu64 ". If the others will never "
                "run again, add --confirm %s",
                self->id, name, store_position(state->store).applied_index, name);
}

static struct store *open_existing(const struct replica_folder *self, GError **error)
{
    const char *data = self->settings->data;
    g_autofree char *file = g_build_filename(data, "data.mdb", NULL);
    if (!g_file_test(file, G_FILE_TEST_EXISTS))
        return fail_null(error, NOT_FOUND, "%s holds no state; restore a backup instead", data);
    return marker_check_not_diverged(data, error)
               ? store_open(data, credentials_cluster_id(self->credentials), STORE_DURABLE, error)
               : NULL;
}

static bool recover(struct cli *cli, const struct replica_folder *self, struct replica_state *state,
                    const struct arguments *arguments, GError **error)
{
    struct new_incarnation fresh = {
        .source = arena_printf(cli->arena, "the surviving replica %" PRIu64, self->id),
        .founder = self->settings->founder,
        .alone = true,
    };
    if (!state->model->cluster->incarnation)
        return fail(error, NOT_FOUND, "%s holds no state; restore a backup instead",
                    self->settings->data);
    if (!read_id_gap(arguments, &fresh.id_gap, error) ||
        !check_others_are_gone(self, state->model, error) ||
        !check_confirmed(self, state, option_value(arguments, "confirm"), error) ||
        !new_incarnation_begin(cli, state, self->settings->data, &fresh, error))
        return false;
    cli_print(cli,
              "Replica %" PRIu64
              " is now the only member. Start it, and add others under new ids.\n",
              self->id);
    new_incarnation_print(cli, &fresh);
    return true;
}

bool run_recover(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct replica_folder self;
    if (!replica_folder_open(cli, arguments->operands[0], &self, error))
        return false;
    g_autoptr(Store) store = open_existing(&self, error);
    struct replica_state *state = store ? state_open(store, error) : NULL;
    bool recovered = state && recover(cli, &self, state, arguments, error);
    g_clear_pointer(&state, state_free);
    return recovered;
}
