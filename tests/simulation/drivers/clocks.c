#include "tests/simulation/drivers/clocks.h"

#include "tests/simulation/world/tally.h"

#define DAY_MS INT64_C(86400000)

static enum {
    ONE_IS_WRONG,
    EACH_IS_WRONG,
    ALL_ARE_WRONG_ALIKE,
} story;
static bool healed;

void clocks_start(void)
{
    story = draw(ONE_IS_WRONG, ALL_ARE_WRONG_ALIKE);
}

bool clocks_are_mostly_right(void)
{
    return story == ONE_IS_WRONG;
}

static int64_t draw_jump_ms(void)
{
    static const int64_t reaches_ms[] = {20000, 900000, DAY_MS, 1000 * DAY_MS};
    int64_t reach_ms = reaches_ms[draw(0, G_N_ELEMENTS(reaches_ms) - 1)];
    return draw(one_in(2) ? 0 : -reach_ms, reach_ms);
}

static void set_replicas(int64_t offset_ms)
{
    for (unsigned id = 1; id <= REPLICA_ID_MAX; id++)
        world.hosts[id].clock_offset_ms = offset_ms;
}

/* Replicas that start with the wrong time have nothing to hold it against. */
static void mislead_replicas(int64_t offset_ms)
{
    tally("fault: every replica's clock jumped alike");
    set_replicas(offset_ms);
    if (one_in(4))
        return;
    for (unsigned id = 1; id <= REPLICA_ID_MAX; id++)
        host_kill(&world.hosts[id]);
}

static void jump_again(void *host)
{
    if (!healed)
        clocks_jump(host);
}

/* A clock that has jumped once often does so again. */
void clocks_jump(struct host *host)
{
    if (one_in(2))
        later(NULL, draw(1000, 6000), jump_again, host);
    bool is_replica = host->number != USERS_HOST && host->number < FIRST_NODE_HOST;
    int64_t offset_ms = one_in(5) ? 0 : host->clock_offset_ms + draw_jump_ms();
    trace("  %s, to %+.3f s", host->name, offset_ms / 1000.0);
    if (is_replica && story == ONE_IS_WRONG)
        set_replicas(0);
    if (is_replica && story == ALL_ARE_WRONG_ALIKE)
        mislead_replicas(offset_ms);
    host->clock_offset_ms = offset_ms;
}

void clocks_heal(void)
{
    healed = true;
    for (unsigned i = 0; i < HOSTS; i++)
        world.hosts[i].clock_offset_ms = 0;
}
