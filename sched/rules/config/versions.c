#include "sched/rules/config/versions.h"

#include <inttypes.h>

#include "proto/error.h"
#include "sched/config/config.h"
#include "sched/rules/reservation/standing.h"

const Waka__ConfigVersion *config_version(const struct model *model, uint64_t number)
{
    return model_record(model, KEY(CONFIG, number ?: model->cluster->config_version, ""));
}

bool config_check_expected(const Waka__ExpectedVersion *expected, uint64_t number, GError **error)
{
    return !expected || expected->number == number ||
           fail(error, WRONG_STATE,
                "nothing was changed: version %" PRIu64 " is in force, not %" PRIu64
                "; see `waka config log`",
                number, expected->number);
}

GTimeZone *config_zone(const struct model *model, GTimeZone *fallback)
{
    const char *name = model->config->time_zone ?: model->cluster->time_zone;
    return (*name ? g_time_zone_new_identifier(name) : NULL) ?: g_time_zone_ref(fallback);
}

static void prune(struct draft *draft, uint64_t newest)
{
    size_t size_bytes = 0;
    const Waka__ConfigVersion *version;
    for (uint64_t number = newest; number && (version = config_version(draft->model, number));
         number--) {
        size_bytes += protobuf_c_message_get_packed_size(&version->base);
        if (newest - number >= CONFIG_VERSIONS_MAX || size_bytes > CONFIG_HISTORY_BYTES_MAX)
            draft_delete(draft, KEY(CONFIG, number, ""));
    }
}

uint64_t config_put_version(struct draft *draft, const Waka__ConfigVersion *version)
{
    Waka__Cluster cluster = *draft->model->cluster;
    Waka__ConfigVersion numbered = *version;
    numbered.number = ++cluster.config_version;
    numbered.author = (char *)draft->actor;
    numbered.applied_s = draft->moment.now_s;
    draft_put(draft, KEY(CONFIG, numbered.number, ""), &numbered);
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);

    g_autofree char *subject = g_strdup_printf("%" PRIu64, numbered.number);
    g_autofree char *cause = g_strconcat("configuration version ", subject, NULL);
    draft_event(draft, EVENT_CONFIG_APPLIED, subject, "%s", numbered.cause);
    prune(draft, numbered.number);

    /* Windows are placed by the zone that the new version names. */
    GTimeZone *old_zone = draft->moment.zone;
    g_autoptr(GTimeZone) zone = config_zone(draft->model, old_zone);
    draft->moment.zone = zone;
    reservations_reconcile(draft, cause);
    draft->moment.zone = old_zone;
    return numbered.number;
}
