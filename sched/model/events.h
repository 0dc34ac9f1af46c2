/* The kinds of event. An entry carries the kind's name, which is also what users see, so a replica
 * can record a kind that only a newer leader knows. */
#pragma once

#include <stdbool.h>

#include "entry.pb-c.h"

#define EVENT_KINDS(KIND)                                                                          \
    KIND(JOB_SUBMITTED, "job.submitted")                                                           \
    KIND(JOB_STARTED, "job.started")                                                               \
    KIND(JOB_ARRAY_STARTED, "job.array_started")                                                   \
    KIND(JOB_HELD, "job.held")                                                                     \
    KIND(JOB_RELEASED, "job.released")                                                             \
    KIND(JOB_DEFERRED, "job.deferred")                                                             \
    KIND(JOB_ALTERED, "job.altered")                                                               \
    KIND(JOB_CHANGED, "job.changed")                                                               \
    KIND(JOB_SIGNALLED, "job.signalled")                                                           \
    KIND(JOB_SUSPENDED, "job.suspended")                                                           \
    KIND(JOB_RESUMED, "job.resumed")                                                               \
    KIND(JOB_PREEMPTED, "job.preempted")                                                           \
    KIND(JOB_STOPPING, "job.stopping")                                                             \
    KIND(JOB_REQUEUED, "job.requeued")                                                             \
    KIND(JOB_COMPLETED, "job.completed")                                                           \
    KIND(JOB_ARRAY_COMPLETED, "job.array_completed")                                               \
    KIND(JOB_MEMBERS_CANCELLED, "job.members_cancelled")                                           \
    KIND(JOB_MEMBERS_RERUN, "job.members_rerun")                                                   \
    KIND(JOB_ADOPTED, "job.adopted")                                                               \
    KIND(JOB_REDATED, "job.redated")                                                               \
    KIND(NODE_JOINED, "node.joined")                                                               \
    KIND(NODE_RETURNED, "node.returned")                                                           \
    KIND(NODE_CHANGED, "node.changed")                                                             \
    KIND(NODE_OFFLINE, "node.offline")                                                             \
    KIND(NODE_ONLINE, "node.online")                                                               \
    KIND(NODE_NOTED, "node.noted")                                                                 \
    KIND(NODE_FENCED, "node.fenced")                                                               \
    KIND(NODE_REMOVED, "node.removed")                                                             \
    KIND(NODE_REBOOTING, "node.rebooting")                                                         \
    KIND(NODE_REBOOTED, "node.rebooted")                                                           \
    KIND(NODE_POWERING_DOWN, "node.powering_down")                                                 \
    KIND(NODE_POWERING_UP, "node.powering_up")                                                     \
    KIND(NODE_POWERED_UP, "node.powered_up")                                                       \
    KIND(NODE_LOST, "node.lost")                                                                   \
    KIND(RESERVATION_MADE, "reservation.made")                                                     \
    KIND(RESERVATION_CHANGED, "reservation.changed")                                               \
    KIND(RESERVATION_ENDED, "reservation.ended")                                                   \
    KIND(CONFIG_APPLIED, "config.applied")                                                         \
    KIND(ALLOCATION_GRANTED, "allocation.granted")                                                 \
    KIND(ALLOCATION_CORRECTED, "allocation.corrected")                                             \
    KIND(ALLOCATION_REFUNDED, "allocation.refunded")                                               \
    KIND(LICENCE_REPORTED, "licence.reported")                                                     \
    KIND(LICENCE_EXPIRED, "licence.expired")                                                       \
    KIND(CLUSTER_FOUNDED, "cluster.founded")                                                       \
    KIND(CLUSTER_PAUSED, "cluster.paused")                                                         \
    KIND(CLUSTER_RESUMED, "cluster.resumed")                                                       \
    KIND(CLUSTER_FINALIZED, "cluster.finalized")                                                   \
    KIND(CLUSTER_MIGRATED, "cluster.migrated")                                                     \
    KIND(CLUSTER_RESTORED, "cluster.restored")                                                     \
    KIND(CLUSTER_RELEASED, "cluster.released")                                                     \
    KIND(CLUSTER_REDATED, "cluster.redated")                                                       \
    KIND(REBOOT_ASKED, "reboot.asked")                                                             \
    KIND(REBOOT_CANCELLED, "reboot.cancelled")                                                     \
    KIND(REBOOT_STOPPED, "reboot.stopped")                                                         \
    KIND(REBOOT_RESUMED, "reboot.resumed")                                                         \
    KIND(REBOOT_ENDED, "reboot.ended")                                                             \
    KIND(REPLICA_ADDED, "replica.added")                                                           \
    KIND(REPLICA_REMOVED, "replica.removed")                                                       \
    KIND(REPLICA_PREFERRED, "replica.preferred")                                                   \
    KIND(REPLICA_RESTARTING, "replica.restarting")                                                 \
    KIND(TRUST_REVOKED, "trust.revoked")                                                           \
    KIND(TRUST_INVITED, "trust.invited")                                                           \
    KIND(TRUST_JOINED, "trust.joined")                                                             \
    KIND(MAIL_DROPPED, "mail.dropped")

enum event_kind {
#define KIND(symbol, name) EVENT_##symbol,
    EVENT_KINDS(KIND)
#undef KIND
};

const char *event_name(enum event_kind kind);
bool event_is(const Waka__Event *event, enum event_kind kind);

/* Whether its subject is a job. */
bool event_is_about_job(const Waka__Event *event);
