/* A reservation's access control list (ACL): parsing it, printing it, and matching jobs against
 * it. What is parsed lives in the arena that is passed. Failures are STATUS_INVALID, and name
 * the accepted form. */
#pragma once

#include <stdbool.h>

#include "proto/arena.h"
#include "proto/base/short_names.h"
#include "waka.pb-c.h"

#define ACL_TYPE(type) WAKA__ACL_ENTRY__TYPE__TYPE_##type
#define AFFINITY(affinity) WAKA__AFFINITY__AFFINITY_##affinity
#define RESERVATION_FLAG(flag) WAKA__RESERVATION_FLAG__RESERVATION_FLAG_##flag

#define ACL_ENTRIES_MAX 4096

struct account;

/* All that admission depends on, so jobs that agree on it can share the answer. No string is
 * NULL. */
struct applicant {
    const char *user, *group, *account, *queue, *qos;
    const struct account *declared; /* Its account, if the configuration has that; or NULL. */
    char *const *other_groups;
    size_t n_other_groups;
    const char *reservation; /* What `advres` names, or "". */
    uint32_t procs;
    uint32_t tasks;
    bool preemptee;  /* It has the job attribute PREEMPTEE. */
    bool unyielding; /* The preemption policy could not stop it, so it is no guest of an owner. */
};

/* Points into `spec`. The two flags depend on policy, and are left false. */
struct applicant applicant_of(const Waka__JobSpec *spec, const struct account *declared);

struct acl_admission {
    /* The longest that it may spend inside one occurrence: 0 if it is refused, NEVER_S if there is
     * no limit. */
    int64_t overlap_max_s;
    Waka__Affinity affinity;
    bool bound; /* By `advres` or `&` it runs only in the reservations that bind it. */
    bool owner; /* It matches OWNER, which by itself admits nobody. */
};

struct acl_admission reservation_admits(const Waka__Reservation *reservation,
                                        const struct applicant *applicant);

/* Whether `name` is its id or its base name. */
bool reservation_is_called(const Waka__Reservation *reservation, const char *name);

/* Appends the entries of a list such as `ann,bob-,!eve`, `15:00*` or `>=4` to `acl`, which only
 * this arena may have filled. */
bool acl_parse(struct arena *arena, Waka__AclEntry__Type type, const char *list, Waka__Acl *acl,
               GError **error);

/* The same for `USER==ann,GROUP==lab-,DURATION<=1:00:00`. */
bool acl_parse_typed(struct arena *arena, const char *list, Waka__Acl *acl, GError **error);

/* `USER:x`, `GROUP:x`, `ACCT:x` (or `ACCOUNT:x`), `CLASS:x` or `QOS:x`. NULL on failure. */
Waka__AclEntry *acl_parse_owner(struct arena *arena, const char *text, GError **error);

/* For entries that came over the wire. */
bool acl_check_entry(const Waka__AclEntry *entry, GError **error);

/* `USER==ann+`; all entries, with blanks between; `USER:ann`. */
char *acl_entry_format(const Waka__AclEntry *entry);
char *acl_format(const Waka__Acl *acl);
char *acl_format_owner(const Waka__AclEntry *owner);

/* The flags that have an effect, for tables of their names. */
#define RESERVATION_FLAG_NAMES(each)                                                               \
    each(OWNERPREEMPT), each(BYNAME), each(DEDICATEDRESOURCE), each(SPACEFLEX), each(IGNRSV),      \
        each(IGNJOBRSV), each(IGNSTATE), each(FORCE)

bool reservation_flags_parse(const char *list, uint32_t *flags, GError **error);
char *reservation_flags_format(uint32_t flags);
