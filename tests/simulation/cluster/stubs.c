/* The parts of a replica that the simulation leaves out, as none of them changes replicated state.
 * If the linker finds a function of theirs twice, the replica calls one that is missing here. */
#include "cmd/wakad/auth.h"
#include "cmd/wakad/cluster/revoked.h"
#include "cmd/wakad/fencing.h"
#include "cmd/wakad/http/metrics.h"
#include "cmd/wakad/mailer.h"
#include "cmd/wakad/power_programs.h"
#include "cmd/wakad/sessions.h"
#include "raft/transport.h"

/* clang-format off */
GArray *mailer_work(struct mailer *mailer, const struct model *model) { return NULL; }
void mailer_end_term(struct mailer *mailer) {}
void fencing_tick(struct replica *replica) {}
void fencing_stop(struct replica *replica) {}
void power_programs_tick(struct replica *replica) {}
void power_programs_stop(struct replica *replica) {}
void revoked_update(struct replica *replica) {}
bool sessions_flush(struct sessions *sessions) { return true; }
void auth_describe(const struct replica *replica, struct arena *arena, Waka__Replica *self) {}
void auth_check_cluster(const struct replica *replica, struct arena *arena, Waka__ClusterStatus *status) {}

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

Waka__JobCounts *metrics_job_counts(struct metrics *metrics, struct arena *arena)
{
    return NULL;
}
