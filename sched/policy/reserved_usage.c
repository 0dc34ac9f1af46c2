/* The reservations that users book for themselves count against their MAXPROC, used or not. A job
 * that names one is therefore paid for already. */
#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/policy/internal.h"

/* 0 for one that an administrator or the configuration made. */
static int64_t booked_procs(const Waka__Reservation *reservation)
{
    int64_t procs = 0;
    for (size_t i = 0; *reservation->allowance && i < reservation->n_shares; i++)
        procs += reservation->shares[i]->resources->procs;
    return procs;
}

void reserved_usage_charge(struct policy *policy)
{
    for_each_reservation (reservation, policy->model) {
        struct charge charge = {MAX(reservation->window->start_s, policy->now_s),
                                reservation->window->end_s, booked_procs(reservation),
                                CHARGE_BOOKING, reservation};
        if (charge.amount && charge.start_s < charge.end_s)
            profile_add(&bounds_user_procs(policy, reservation->creator)->profile, charge);
    }
}

/* A base name may stand for several, and the job may then run in any of them. */
static bool names_own_reservations(const struct model *model, const Waka__JobSpec *spec)
{
    bool found = false;
    for_each_reservation (reservation, model) {
        if (!reservation_is_called(reservation, spec->reservation))
            continue;
        if (!booked_procs(reservation) || !g_str_equal(reservation->creator, spec->user))
            return false;
        found = true;
    }
    return found;
}

bool reserved_usage_covers(const struct applied_limit *bound, const struct job_demand *claim)
{
    struct policy *policy = terms_of(claim)->policy;
    return bound->limit_usage == bounds_user_procs(policy, claim->spec->user) &&
           names_own_reservations(policy->model, claim->spec);
}
