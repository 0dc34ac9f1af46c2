/* The parts of a replica that the simulation leaves out, as none of them changes replicated state.
 * If the linker finds a function of theirs twice, the replica calls one that is missing here. */
#include "cmd/wakad/server/replica.h"
#include "raft/transport.h"

/* clang-format off */
void backups_answer(struct backups *backups, struct ticket *ticket) { g_assert_not_reached(); }
void verifier_answer(struct verifier *verifier, struct ticket *ticket) { g_assert_not_reached(); }

void verifier_observe(struct verifier *verifier, struct key key) {}
void verifier_applied(struct verifier *verifier) {}
void monitor_count(struct monitor *monitor, const Waka__Event *event) {}
GArray *mailer_work(struct mailer *mailer, const struct model *model) { return NULL; }
void mailer_end_term(struct mailer *mailer) {}
void mailer_hear(struct mailer *mailer, const struct model *model, GTimeZone *zone,
                 const Waka__Event *event) {}

void sessions_announce(struct sessions *sessions, const Waka__Addresses *addresses) {}
void revoked_update(struct replica *replica) {}
void gate_describe(const struct replica *replica, struct arena *arena, Waka__Replica *self) {}
void gate_judge(const struct replica *replica, struct arena *arena, Waka__ClusterStatus *status) {}

void transport_accept(struct transport *transport, uint64_t id, const char *address, int fd) {}
void raft_uv_set_connect_retry_delay(struct raft_io *io, unsigned delay_ms) {}
void raft_uv_set_auto_recovery(struct raft_io *io, bool recovers) {}
void raft_uv_close(struct raft_io *io) {}
/* clang-format on */

const struct identity *credentials_identity(const struct credentials *credentials)
{
    static const struct identity identity;
    return &identity;
}
