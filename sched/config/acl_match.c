/* Whether a reservation admits a job: its ACL, owner and flags, matched against the job. */
#include "sched/config/acl.h"

#include "sched/config/accounts.h"
#include "sched/text/moment.h"

struct applicant applicant_of(const Waka__JobSpec *spec, const struct account *declared)
{
    struct applicant applicant = {.user = spec->user,
                                  .group = spec->group,
                                  .other_groups = spec->other_groups,
                                  .n_other_groups = spec->n_other_groups,
                                  .account = spec->account,
                                  .declared = declared,
                                  .queue = spec->queue,
                                  .qos = spec->qos,
                                  .reservation = spec->reservation};
    for (size_t i = 0; i < spec->n_chunks; i++) {
        const Waka__Chunk *chunk = spec->chunks[i];
        applicant.procs += chunk->count * (chunk->unit ? chunk->unit->procs : 0);
    }
    applicant.tasks = applicant.procs; /* A Torque job's task is one processor. */
    return applicant;
}

bool reservation_is_called(const Waka__Reservation *reservation, const char *name)
{
    return g_str_equal(reservation->id, name) || g_str_equal(reservation->name, name);
}

static bool compares(const Waka__AclEntry *entry, int64_t number)
{
    switch (entry->comparison) {
    case WAKA__ACL_ENTRY__COMPARISON__COMPARISON_BELOW:
        return number < entry->number;
    case WAKA__ACL_ENTRY__COMPARISON__COMPARISON_EQUAL:
        return number == entry->number;
    case WAKA__ACL_ENTRY__COMPARISON__COMPARISON_AT_LEAST:
        return number >= entry->number;
    case WAKA__ACL_ENTRY__COMPARISON__COMPARISON_ABOVE:
        return number > entry->number;
    default:
        return number <= entry->number;
    }
}

static bool names(const Waka__AclEntry *entry, const char *name)
{
    return *name && (g_str_equal(entry->name, name) || g_str_equal(entry->name, "ALL"));
}

static bool names_a_group(const Waka__AclEntry *entry, const struct applicant *applicant)
{
    for (size_t i = 0; i < applicant->n_other_groups; i++)
        if (names(entry, applicant->other_groups[i]))
            return true;
    return names(entry, applicant->group);
}

static bool names_an_account(const Waka__AclEntry *entry, const struct applicant *applicant)
{
    for (const struct account *above = applicant->declared; above; above = above->parent)
        if (names(entry, above->name))
            return true;
    return names(entry, applicant->account);
}

static bool describes(const Waka__AclEntry *entry, const struct applicant *applicant)
{
    switch (entry->type) {
    case ACL_TYPE(USER):
        return names(entry, applicant->user);
    case ACL_TYPE(GROUP):
        return names_a_group(entry, applicant);
    case ACL_TYPE(ACCOUNT):
        return names_an_account(entry, applicant);
    case ACL_TYPE(CLASS):
        return names(entry, applicant->queue);
    case ACL_TYPE(QOS):
        return !g_str_equal(applicant->qos, "DEFAULT") && names(entry, applicant->qos);
    case ACL_TYPE(JOB_ATTRIBUTE):
        return applicant->preemptee && g_ascii_strcasecmp(entry->name, "PREEMPTEE") == 0;
    case ACL_TYPE(PROCS):
        return compares(entry, applicant->procs);
    case ACL_TYPE(TASKS):
        return compares(entry, applicant->tasks);
    default:
        return false;
    }
}

/* An entry matches for stays up to some length: a time limit's own, or else any or none. */
static int64_t matching_overlap_s(const Waka__AclEntry *entry, const struct applicant *applicant)
{
    if (entry->type == ACL_TYPE(DURATION))
        return compares(entry, entry->number) ? entry->number : entry->number - 1;
    return describes(entry, applicant) != (bool)entry->inverted ? NEVER_S : 0;
}

static struct acl_admission admit_by_acl(const Waka__Acl *acl, const struct applicant *applicant)
{
    struct acl_admission admission = {0};
    int64_t required_s = acl && acl->n_entries ? NEVER_S : 0;
    int64_t plain_s = -1; /* Until there is a plain entry. */
    bool named = false;
    for (size_t i = 0; acl && i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        int64_t overlap_s = matching_overlap_s(entry, applicant);
        if (entry->denies)
            required_s = overlap_s ? 0 : required_s;
        else if (entry->required)
            required_s = MIN(required_s, overlap_s);
        else
            plain_s = MAX(plain_s, overlap_s);
        if (entry->denies || !overlap_s)
            continue;

        /* A time limit may or may not match, so an entry that is sure to has the last word. */
        bool timed = entry->type == ACL_TYPE(DURATION);
        if (!timed || !named || (entry->required && entry->affinity != AFFINITY(POSITIVE)))
            admission.affinity = entry->affinity;
        named |= !timed;
        admission.bound |= entry->binds;
    }
    admission.overlap_max_s = plain_s < 0 ? required_s : MIN(required_s, plain_s);
    return admission;
}

struct acl_admission reservation_admits(const Waka__Reservation *reservation,
                                        const struct applicant *applicant)
{
    struct acl_admission admission = admit_by_acl(reservation->acl, applicant);
    bool called = reservation_is_called(reservation, applicant->reservation);
    admission.owner = reservation->owner && describes(reservation->owner, applicant);

    bool unwanted_guest = reservation->flags & RESERVATION_FLAG(OWNERPREEMPT) &&
                          reservation->owner && !admission.owner && applicant->unyielding;
    if (unwanted_guest || (reservation->flags & RESERVATION_FLAG(BYNAME) && !called))
        admission.overlap_max_s = 0;

    if (*applicant->reservation)
        admission.bound = called;
    else if (!admission.overlap_max_s)
        admission.bound = false;
    return admission;
}
