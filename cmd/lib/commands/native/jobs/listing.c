#include "cmd/lib/commands/native/jobs/listing.h"
#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"

enum {
    NAMED_AT_ONCE = 1000
};

bool listing_visit_named(struct cli *cli, const char *const *texts, job_visitor *visit, void *data,
                         GError **error)
{
    size_t count;
    uint64_t *ids = select_parse_ids(cli, texts, &count, error);
    for (size_t first = 0; ids && first < count; first += NAMED_AT_ONCE) {
        cli_scoped(for_some, cli);
        Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
        filter.with_completed = true;
        filter.ids = ids + first;
        filter.n_ids = MIN(count - first, NAMED_AT_ONCE);
        const GPtrArray *known = cli_list_jobs(for_some, &filter, error);
        if (!known)
            return false;
        g_autoptr(GHashTable) by_id = select_index_jobs(known);
        for (size_t i = 0; i < filter.n_ids; i++) {
            const Waka__Job *job = g_hash_table_lookup(by_id, &filter.ids[i]);
            if (!job)
                select_report_unknown(for_some, filter.ids[i]);
            else if (!visit(for_some, job, data, error))
                return false;
        }
    }
    return ids != NULL;
}

/* Members that are jobs come from the cluster. Those between them are made up from the array's
 * record, which is the older of the two: one that was put back to wait meanwhile is missed. */
struct member_walk {
    const Waka__Job *array;
    job_visitor *visit;
    void *data;
    size_t piece;   /* Of the array's places. */
    uint32_t place; /* The next to be visited. */
};

static bool visit_unmade(struct cli *cli, const struct member_walk *walk, GError **error)
{
    const Waka__Job *array = walk->array;
    uint32_t index = array_index_at(array->spec->array, walk->place);
    Waka__JobStatus status;
    if (!array_unmade_status(array->spec, array->status, index, &status))
        return true;
    Waka__JobSpec usual = *array->spec;
    usual.array = NULL;
    Waka__Job member = WAKA__JOB__INIT;
    member.id = job_member_id(array->id, index);
    member.spec = array_exception_at(array->spec->array, walk->place) ?: &usual;
    member.status = &status;
    cli_scoped(for_member, cli);
    return walk->visit(for_member, &member, walk->data, error);
}

static bool visit_unmade_before(struct cli *cli, struct member_walk *walk, uint32_t end,
                                GError **error)
{
    const Waka__Ranges *places = walk->array->spec->array->places;
    for (; walk->piece < ranges_pieces(places); walk->piece++) {
        const uint32_t *bounds = &places->bounds[2 * walk->piece];
        for (walk->place = MAX(walk->place, bounds[0]); walk->place < bounds[1]; walk->place++) {
            if (walk->place >= end || ferror(cli->out))
                return true;
            if (!visit_unmade(cli, walk, error))
                return false;
        }
    }
    return true;
}

static bool visit_made(struct cli *cli, const Waka__Job *member, void *data, GError **error)
{
    struct member_walk *walk = data;
    uint32_t place = job_index(member->id) / walk->array->spec->array->step;
    if (!visit_unmade_before(cli, walk, place, error))
        return false;
    walk->place = place + 1;
    return walk->visit(cli, member, walk->data, error);
}

bool listing_visit_members(struct cli *cli, const Waka__Job *job, job_visitor *visit, void *data,
                           GError **error)
{
    if (!job->spec->array)
        return visit(cli, job, data, error);
    struct member_walk walk = {job, visit, data};
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_completed = true;
    filter.members_of = job->id;
    const Waka__ArrayStatus *members = job->status->array;
    uint32_t unmade = ranges_count(members->pending) + ranges_count(members->cancelled);
    return (unmade >= ranges_count(job->spec->array->places) ||
            cli_visit_jobs(cli, &filter, visit_made, &walk, error)) &&
           visit_unmade_before(cli, &walk, UINT32_MAX, error);
}
