#include "sched/policy/reserved_usage.h"

#include "sched/config/acl.h"
#include "sched/model/held_resources.h"
#include "sched/policy/internal.h"
#include "sched/policy/limit_rules.h"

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
            profile_add(&limit_rules_user_procs(policy, reservation->creator)->profile, charge);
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

bool reserved_usage_covers(const struct applied_limit *applied, const struct job_demand *demand)
{
    struct policy *policy = site_policy_of(demand);
    return demand->names_reservation &&
           applied->usage == limit_rules_user_procs(policy, demand->spec->user) &&
           names_own_reservations(policy->model, demand->spec);
}
