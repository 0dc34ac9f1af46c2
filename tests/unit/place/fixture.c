#include "tests/unit/place/fixture.h"

#include "proto/message.h"
#include "sched/policy/policy.h"

static struct moment now(void)
{
    static GTimeZone *utc;
    utc = utc ?: g_time_zone_new_utc();
    return (struct moment){NOW_S, utc};
}

struct fixture *fixture_new(const char *config)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    fixture->arena = arena_new();
    fixture->model = model_new();
    fixture->draft = draft_new(fixture->model, now(), (struct blob_reader){0});

    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.name = "waka.cfg";
    file.text = binary_of_string(
        arena_printf(fixture->arena, "NODEALLOCATIONPOLICY FIRSTAVAILABLE\n%s\n", config));
    Waka__Cluster cluster = *fixture->model->cluster;
    Waka__ConfigVersion version = WAKA__CONFIG_VERSION__INIT;
    version.number = ++cluster.config_version;
    version.files = (Waka__ConfigFile *[]){&file};
    version.n_files = 1;
    draft_put(fixture->draft, KEY(CONFIG, version.number, ""), &version);
    draft_put(fixture->draft, KEY(CLUSTER, 0, ""), &cluster);
    return fixture;
}

void fixture_free(struct fixture *fixture)
{
    placement_destroy(&fixture->placement);
    allocations_rewind(fixture->map, 0);
    job_table_free(fixture->table);
    model_free(fixture->model);
    arena_free(fixture->arena);
    g_free(fixture);
}

Waka__Resources *fixture_resources(struct fixture *fixture, int procs, int memory_mb,
                                   const char *gres)
{
    Waka__Resources *resources = arena_message(fixture->arena, waka__resources);
    resources->procs = procs;
    resources->memory_mb = memory_mb;
    g_assert_true(!gres || gres_parse_list(fixture->arena, gres, resources, NULL));
    return resources;
}

void fixture_node(struct fixture *fixture, const char *name, Waka__Resources *resources,
                  const char *feature)
{
    Waka__Node node = WAKA__NODE__INIT;
    node.name = (char *)name;
    node.resources = resources;
    if (feature)
        arena_append(fixture->arena, &node, features, (char *)feature);
    draft_put(fixture->draft, KEY(NODE, 0, name), &node);
}

Waka__Chunk *fixture_chunk(struct fixture *fixture, int count, Waka__Resources *unit, bool spread,
                           const char *feature)
{
    Waka__Chunk *chunk = arena_message(fixture->arena, waka__chunk);
    chunk->count = count;
    chunk->unit = unit;
    chunk->layout =
        spread ? WAKA__CHUNK__LAYOUT__LAYOUT_NODES : WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE;
    if (feature)
        arena_append(fixture->arena, chunk, features, (char *)feature);
    return chunk;
}

uint64_t fixture_job(struct fixture *fixture, const char *user, Waka__Chunk **chunks)
{
    Waka__JobSpec spec = WAKA__JOB_SPEC__INIT;
    spec.name = "job";
    spec.user = spec.group = (char *)user;
    spec.queue = "batch";
    spec.qos = "DEFAULT";
    spec.submitted_s = NOW_S;
    spec.walltime_s = HOUR_S;
    for (spec.chunks = chunks; chunks[spec.n_chunks]; spec.n_chunks++)
        continue;
    Waka__JobStatus status = WAKA__JOB_STATUS__INIT;
    draft_put(fixture->draft, KEY(JOB_SPEC, ++fixture->last_id, ""), &spec);
    draft_put(fixture->draft, KEY(JOB_STATUS, fixture->last_id, ""), &status);
    return fixture->last_id;
}

void fixture_reservation(struct fixture *fixture, const char *user, const char *node,
                         Waka__Resources *resources, int64_t start_s)
{
    struct arena *arena = fixture->arena;
    Waka__Reservation reservation = WAKA__RESERVATION__INIT;
    reservation.name = (char *)user;
    reservation.id = arena_printf(arena, "%s.1", user);
    reservation.window = arena_message(arena, waka__window);
    reservation.window->start_s = start_s;
    reservation.acl = arena_message(arena, waka__acl);
    g_assert_true(acl_parse(arena, ACL_TYPE(USER), user, reservation.acl, NULL));
    Waka__Share *share = arena_message(arena, waka__share);
    share->node = (char *)node;
    share->resources = resources;
    arena_append(arena, &reservation, shares, share);
    draft_put(fixture->draft, KEY(RESERVATION, 0, reservation.id), &reservation);
}

void fixture_open(struct fixture *fixture)
{
    draft_keep(g_steal_pointer(&fixture->draft));
    fixture->table = job_table_new(fixture->model, now());
    for (uint64_t id = 1; id <= fixture->last_id; id++)
        job_table_follow(fixture->table, id);
    policy_begin(fixture->table->policy, NOW_S);
    fixture->map = fixture->table->map;
    fixture->placement = placement_empty(fixture->map);
}

const char *fixture_placement_text(struct fixture *fixture)
{
    Waka__Share **shares;
    size_t count = placement_to_shares(fixture->map, &fixture->placement, fixture->arena, &shares);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const Waka__Resources *resources = shares[i]->resources;
        g_string_append_printf(text, "%s%s=%u", i ? " " : "", shares[i]->node, resources->procs);
        for (size_t j = 0; j < resources->n_gres; j++)
            g_string_append_printf(text, "+%s=%u", resources->gres[j]->name,
                                   resources->gres[j]->count);
    }
    return arena_keep(fixture->arena, g_string_free(text, FALSE), g_free);
}
