/* What the agent knows of its node's health, and the orders that concern the node as a whole.
 *
 * Each RunList names the node's programs. When they change, the node counts as unchecked: nothing
 * starts until they have been found, and the health check has ended. The result is reported under
 * their id, and the leader sends no jobs before it has that. */
#pragma once

#include "cmd/waka-agent/core/io.h"

struct checks {
    char *fault;        /* NULL before the first result. */
    bool unchecked;     /* A check is awaited, or none has passed since it was. */
    uint64_t programs;  /* The id of the NodePrograms in force, or 0. */
    bool owes_health;   /* The leader has yet to be told of `fault`. */
    bool is_rebooting;  /* The last RunList said so. */
    char *reboot_fault; /* Or NULL. Told on each connection, while the order stands. */
    bool owes_reboot_fault;
};

void checks_clear(struct checks *checks);

void checks_obey(struct checks *checks, const struct agent_io *io, const Waka__RunList *orders,
                 const char *boot_id);
void checks_set_health(struct checks *checks, const char *fault);
void checks_set_reboot_fault(struct checks *checks, const char *fault);

/* For a new connection. */
void checks_fill_claim(const struct checks *checks, Waka__Register *claim);
void checks_owe_all(struct checks *checks);

/* Fills in the next report that is owed, if there is one. It borrows from `checks`. */
bool checks_take_report(struct checks *checks, Waka__Health *health);

static inline bool checks_have_ended(const struct checks *checks)
{
    return !checks->unchecked || checks->fault;
}
