#include "tests/simulation/drivers/site.h"

/* Standing reservations can close two nodes, and take one licence. */
struct simulated_site site_draw(void)
{
    struct simulated_site site = {.hardware.memory_mb = 4096};
    site.hardware.node_count = draw(3, NODES_MAX);
    site.hardware.procs = draw(2, 4);
    site.hardware.gpus = draw(1, 2);
    site.licences = draw(2, 3);
    site.job_nodes_max = MIN(site.hardware.node_count - 2, 3);
    site.node_lost_s = draw(6, 15);
    site.has_accounts = one_in(2);
    return site;
}

#define say(text, format, ...) g_string_append_printf(text, format "\n", ##__VA_ARGS__)

static void draw_scheduling(GString *text)
{
    say(text, "BACKFILLPOLICY %s", one_of("FIRSTFIT", "FIRSTFIT", "BESTFIT", "GREEDY", "NONE"));
    say(text, "RESERVATIONDEPTH %d", (int)draw(1, 3));
    say(text, "RESERVATIONPOLICY %s", one_of("CURRENTHIGHEST", "CURRENTHIGHEST", "HIGHEST"));
    say(text, "NODEALLOCATIONPOLICY %s", one_of("LASTAVAILABLE", "FIRSTAVAILABLE", "MINRESOURCE"));
    say(text, "PREEMPTPOLICY %s", one_of("REQUEUE", "SUSPEND", "CANCEL"));
    say(text, "PREEMPTGRACETIME %d", (int)draw(0, 2));
    say(text, "JOBMAXOVERRUN %d", (int)draw(0, 1));
    say(text, "DEFERTIME %d", (int)draw(0, 3));
    say(text, "KEEPCOMPLETED %s", one_of("3", "1:00:00"));
    say(text, "USERCFG[DEFAULT] QLIST=low,high,plain QDEF=plain");
    say(text, "QOSCFG[plain] PRIORITY=10");
    say(text, "QOSCFG[low] PRIORITY=1 QFLAGS=PREEMPTEE");
    say(text, "QOSCFG[high] PRIORITY=1000%s", one_in(4) ? "" : " QFLAGS=PREEMPTOR");
    say(text, "QOSWEIGHT 1");
    say(text, "CLASSCFG[quick] PRIORITYTIER=%d%s", (int)draw(0, 2), one_in(2) ? " MAXJOB=1" : "");
    if (one_in(3))
        say(text, "FSPOLICY DEDICATEDPS\nFSINTERVAL 20\nFSWEIGHT 1\nFSUSERWEIGHT 10\n"
                  "USERCFG[DEFAULT] FSTARGET=30");
}

static void draw_limits(GString *text, const struct simulated_site *site)
{
    unsigned job_procs_max = site->job_nodes_max * site->hardware.procs;
    if (one_in(2))
        say(text, "USERCFG[%s] MAXJOB=%s", one_of("DEFAULT", SITE_USERS), one_of("2", "3", "1,3"));
    if (one_in(2))
        say(text, "USERCFG[DEFAULT] MAXPROC=%u", job_procs_max + (unsigned)draw(0, 2));
    if (one_in(3))
        say(text, "GROUPCFG[staff] MAXPROC=%u", job_procs_max + (unsigned)draw(0, 4));
    if (one_in(4))
        say(text, "QOSCFG[low] MAXJOB=2");
    if (one_in(4))
        say(text, "USERCFG[DEFAULT] MAXRSV=1");
}

static void draw_accounts(GString *text, const struct simulated_site *site)
{
    say(text, "ACCOUNTCFG[science] SHARES=%d", (int)draw(1, 3));
    say(text, "ACCOUNTCFG[chem] PARENT=science MEMBERULIST=ann," SITE_FLOODER);
    say(text, "ACCOUNTCFG[bio] MEMBERULIST=bob,cat%s", one_in(3) ? "" : " PARENT=science");
    say(text, "CLASSCFG[DEFAULT] CHARGERATE=procs:%s,mem:0.125,gpus:%d,lic:1",
        one_of("1", "0.7", "2"), (int)draw(0, 8));
    say(text, "QOSCFG[low] CHARGEFACTOR=%s", one_of("1", "0.333", "0"));
    if (one_in(2))
        say(text, "ACCOUNTCFG[science] MAXPROC=%u",
            site->job_nodes_max * site->hardware.procs + (unsigned)draw(0, 4));
    if (one_in(3))
        say(text, "ACCOUNTCFG[%s] OWNNODES=n1", one_of(SITE_ACCOUNTS));
}

static void draw_reservations(GString *text)
{
    if (one_in(2))
        say(text, "SRCFG[own] HOSTLIST=n1 PERIOD=INFINITY USERLIST=ann%s",
            one_in(2) ? " QOSLIST=low- OWNER=USER:ann FLAGS=OWNERPREEMPT" : "");
    if (one_in(3))
        say(text, "SRCFG[counted] TASKCOUNT=1 PERIOD=INFINITY USERLIST=bob");
    if (one_in(3))
        say(text, "SRCFG[licence] PERIOD=INFINITY RESOURCES=gres:lic:1 TASKCOUNT=1 USERLIST=cat");
    if (one_in(2)) {
        int opens_s = (int)draw(5, 30);
        say(text,
            "SRCFG[window] HOSTLIST=n[2-3] STARTTIME=12:00:%02d ENDTIME=12:00:%02d "
            "USERLIST=cat",
            opens_s, opens_s + (int)draw(2, 10));
    }
}

char *site_draw_configuration(const struct simulated_site *site)
{
    GString *text = g_string_new(NULL);
    say(text, "NODELOSTTIME %u", site->node_lost_s);
    say(text, "JOBKILLDELAY 1");
    say(text, "NODECFG[GLOBAL] GRES=lic:%u", site->licences);
    draw_scheduling(text);
    draw_limits(text, site);
    if (site->has_accounts)
        draw_accounts(text, site);
    draw_reservations(text);
    return g_string_free(text, FALSE);
}
