/* What is said about the last line of a configuration, on a cluster of n1, n2 and n10. */
#include "sched/config/parse.h"
#include "sched/rules/config/lint.h"

#define POOL "SRCFG[a] PERIOD=INFINITY HOSTLIST=n2 "
#define QUIET NULL

struct verdict_case {
    const char *text;
    Waka__ConfigLine__Verdict verdict;
    const char *warning;
};

static const struct verdict_case cases[] = {
    {"BACKFILLPOLICY shortestfirst", VERDICT(USED), QUIET},
    {"QUEUETIMEWEIGHT[0] 10", VERDICT(USED), QUIET},
    {"LOGFILE maui.log", VERDICT(IGNORED), QUIET},
    {"RMCFG[base] TYPE=PBS \\\n TIMEOUT=60", VERDICT(IGNORED), QUIET},
    {"AMCFG[bank] TYPE=NONE", VERDICT(IGNORED), QUIET},
    {"AMCFG[bank] TYPE=GOLD", VERDICT(UNSUPPORTED), "lack of funds"},
    {"ENFORCERESOURCELIMITS FALSE", VERDICT(UNSUPPORTED), "always ended"},
    {"NODECFG[n1] RACK=2", VERDICT(UNSUPPORTED), "RACK has no effect"},
    {POOL "USERLIST=u IDLETIME=600", VERDICT(UNSUPPORTED), "however long they are idle"},
    {"CLASSCFG[c] MAXPROC[ACCOUNT]=4", VERDICT(UNSUPPORTED), "would not be enforced"},
    {"PREEMPTPOLICY CHECKPOINT", VERDICT(UNSUPPORTED), "requeued"},
    {"USERCFG[ann] MAXJOB=1 QTWEIGHT=2", VERDICT(UNSUPPORTED), "QTWEIGHT has no effect on USERCFG"},
    {"NODECFG[GLOBAL] PARTITION=x", VERDICT(UNSUPPORTED), "no effect on NODECFG[GLOBAL]"},
    {"ADMINCFG[4] USERS=ann", VERDICT(UNSUPPORTED), "no effect"},
    {POOL "USERLIST=u STARTTIME=8:00", VERDICT(UNSUPPORTED), "when PERIOD is INFINITY"},
    {"SERVERMODE TEST", VERDICT(USED), "no job is started"},

    {"BACKFILPOLICY NONE", VERDICT(UNKNOWN), "did you mean BACKFILLPOLICY?"},
    {"USERCGF[ann] MAXJOB=1", VERDICT(UNKNOWN), "did you mean USERCFG?"},
    {POOL "USERLSIT=ann", VERDICT(UNKNOWN), "did you mean USERLIST?"},
    {"QOSCFG[DEFAULT] QFLAGS=PREMPTEE", VERDICT(UNKNOWN), "did you mean PREEMPTEE?"},
    {POOL "USERLIST=ann bob", VERDICT(UNKNOWN), "'bob' is not ATTRIBUTE=VALUE"},
    {POOL "\nACCESS=DEDICATED QOSLIST=x", VERDICT(UNKNOWN), "stranded on a line of its own"},
    {"USERCFG[ann] MAXPROC=4\nMAXJOB=2", VERDICT(UNKNOWN), "begin it with USERCFG[ann]"},
    {"CLASSCFG[c]\nNODEACCESSPOLICY=SINGLEJOB", VERDICT(USED), "for the whole cluster"},
    {"USERCFG[ann] MAXPROC=4\nDEFERCOUNT=2", VERDICT(USED), QUIET},
    {POOL "CLASSCFG=batch", VERDICT(USED), "read as CLASSLIST="},

    {"USERCFG[ann] \\\n MAXJOB=three", VERDICT(ERROR), "MAXJOB: 'three' is not a limit"},
    {"USERCFG[ann] MAXJOB=4,2", VERDICT(ERROR), "soft limit is above"},
    {"USERCFG MAXJOB=4", VERDICT(ERROR), "needs a name"},
    {"USERCFG[ann MAXJOB=4", VERDICT(ERROR), "needs a name"},
    {"RESERVATIONDEPTH", VERDICT(ERROR), "needs a value"},
    {"BACKFILLPOLICY BESTFTI", VERDICT(ERROR), "did you mean BESTFIT?"},
    {"FSDECAY 1.5", VERDICT(ERROR), "more than 1"},
    {"FSINTERVAL 0", VERDICT(ERROR), "less than"},
    {"TIMEZONE Mars/Olympus", VERDICT(ERROR), "not a time zone"},
    {"SRCFG[a] DAYS=MON,FUN", VERDICT(ERROR), "'FUN' is not a day"},
    {"SRCFG[a] STARTTIME=25:00", VERDICT(ERROR), "past the end of the day"},
    {"SRCFG[a] HOSTLIST=n[1-999999999]", VERDICT(ERROR), "limit of 100000"},
    {"{\nname s\nlimit users * to slots=many\n}\nDEFERCOUNT 1", VERDICT(USED), QUIET},
    {"#INCLUDE absent.cfg", VERDICT(ERROR), "cannot include absent.cfg"},
    {"DEFERCOUNT 1\n#include the new nodes later", VERDICT(USED), QUIET},

    {"ADMIN1 root all", VERDICT(USED), "write ADMIN3 ALL"},
    {"ADMIN2 ALL", VERDICT(USED), "write ADMIN3 ALL"},
    {"ADMINCFG[2] USERS=ALL", VERDICT(USED), "write ADMIN3 ALL"},
    {"ADMIN3 ALL", VERDICT(USED), QUIET},
    {"ADMINCFG[3] USERS=ALL", VERDICT(USED), QUIET},
    {"USERCFG[“ann”] MAXJOB=1", VERDICT(USED), "typographic quotation mark"},

    {"DEFERTIME 15:00", VERDICT(USED), "Maui read hours"},
    {"MAUIWARNINGS FALSE\nDEFERTIME 15:00", VERDICT(USED), QUIET},
    {"SRCFG[a] HOSTLIST=n2 USERLIST=u STARTTIME=8:00 ENDTIME=17:00", VERDICT(USED), QUIET},
    {"SRCFG[a] HOSTLIST=n2 USERLIST=u PERIOD=INFINITE", VERDICT(USED), "took it for DAY"},
    {"SRCFG[a] HOSTLIST=n1 USERLIST=u", VERDICT(USED), "also have selected n10"},
    {"SRCFG[a] HOSTLIST=n2,n10 TASKCOUNT=1 USERLIST=u", VERDICT(USED), "TASKCOUNT is a total"},
    {"USERCFG[u] MAXWC=72:00:00", VERDICT(USED), "first number"},
    {POOL "USERLIST=!eve", VERDICT(USED), "Maui wanted a plain one"},

    {POOL, VERDICT(USED), "admits nobody"},
    {POOL "USERLIST=ann*,bob*", VERDICT(USED), "admits nobody"},
    {POOL "USERLIST=ann,!ann", VERDICT(USED), "admits nobody"},
    {POOL "USERLIST=ann,bob,!ann GROUPLIST=lab*", VERDICT(USED), QUIET},
    {POOL "USERLIST=ann OWNER=USER:ann FLAGS=OWNERPREEMPT", VERDICT(USED), "only the owner"},
    {POOL "USERLIST=ann FLAGS=OWNERPREEMPT", VERDICT(USED), "without an OWNER"},
    {POOL "USERLIST=bob OWNER=USER:ann", VERDICT(USED), "does not admit the owner"},
    {POOL "USERLIST=ALL-,ann OWNER=USER:ann FLAGS=OWNERPREEMPT", VERDICT(USED), QUIET},
    {POOL "QOSLIST=gold", VERDICT(USED), "nobody can get QOS gold"},
    {"GROUPCFG[lab] QDEF=gold\n" POOL "QOSLIST=gold", VERDICT(USED), QUIET},
    {POOL "CLASSLIST=fast", VERDICT(USED), "no CLASSCFG line"},
    {POOL "USERLIST=u NODEFEATURES=big", VERDICT(USED), "no node has the feature big"},
    {"SRCFG[a] USERLIST=u HOSTLIST=n2,^gpu", VERDICT(USED), "'^gpu' matches no node"},
    {"SRCFG[a] USERLIST=u", VERDICT(USED), "reserves nothing"},
    {"NODECFG[GLOBAL] GRES=x:3\nSRCFG[a] USERLIST=u TASKCOUNT=2 RESOURCES=gres:x:2", VERDICT(USED),
     "there are only 3"},
    {"NODECFG[n3] PARTITION=p", VERDICT(USED), "matches no node"},
    {"NODECFG[n2] PARTITION=p\nUSERCFG[u] PLIST=p", VERDICT(USED), "restricts nothing"},
    {"NODECFG[n2] PARTITION=p\nUSERCFG[u] PLIST=p&", VERDICT(USED), QUIET},
    {"ACCOUNTCFG[a] PARENT=b\nACCOUNTCFG[b] PARENT=c\nACCOUNTCFG[c] PARENT=c", VERDICT(ERROR),
     "in a circle: c, c"},
    {"ACCOUNTCFG[b] PARENT=a\nACCOUNTCFG[a] PARENT=b", VERDICT(ERROR), "in a circle: a, b, a"},
    {"ACCOUNTCFG[science]\nACCOUNTCFG[a] PARENT=sceince", VERDICT(ERROR), "did you mean science?"},
    {"ACCOUNTCFG[DEFAULT] PARENT=a", VERDICT(ERROR), "its own parent"},
    {"ACCOUNTCFG[a] SHARES=-1", VERDICT(ERROR), "whole number"},
    {"ACCOUNTCFG[a] ENDDATE=2027-02-30", VERDICT(ERROR), "not a day"},
    {"ACCOUNTCFG[a] MEMBERULIST=@lab", VERDICT(ERROR), "groups go in MEMBERGLIST"},
    {"ACCOUNTCFG[a] MEMBERULIST=u\nUSERCFG[u] ADEF=b", VERDICT(ERROR), "there is no account b"},
    {"ACCOUNTCFG[a] MEMBERULIST=u\nUSERCFG[v] ADEF=a", VERDICT(USED), "v is not a member"},
    {"USERCFG[v] ADEF=a", VERDICT(USED), QUIET},
    {"ACCOUNTCFG[a] MEMBERULIST=u\nCLASSCFG[c] REQUIREDACCOUNTLIST=b", VERDICT(ERROR),
     "there is no account b"},
    {"ACCOUNTCFG[a] QLIST=high", VERDICT(USED), "open to all"},
    {"ACCOUNTCFG[a] MEMBERULIST=all QLIST=high", VERDICT(USED), "open to all"},
    {"ACCOUNTCFG[a] MEMBERULIST=u QLIST=high", VERDICT(USED), QUIET},
    {"ACCOUNTCFG[a] MAXJOB=4", VERDICT(USED), QUIET},
    {POOL "ACCOUNTLIST=a", VERDICT(USED), "open to all"},
    {"ACCOUNTCFG[a]\nACCOUNTCFG[b] PARENT=a\nACCOUNTCFG[DEFAULT] MAXPROC=8", VERDICT(USED),
     "also binds account a"},
    {"FSPOLICY NONE\nACCOUNTCFG[a] SHARES=1", VERDICT(USED), "while FSPOLICY is NONE"},
    {"CLASSCFG[c] CHARGERATE=procs:-1", VERDICT(ERROR), "is negative"},
    {"CLASSCFG[c] CHARGERATE=2", VERDICT(ERROR), "not RESOURCE:RATE"},
    {"CLASSCFG[c] CHARGERATE=procs:1,gpus:h100", VERDICT(ERROR), "not a number"},
    {"CLASSCFG[c] CHARGERATE=procs:0,5", VERDICT(ERROR), "not RESOURCE:RATE"},
    {"CLASSCFG[c] CHARGERATE=procs:1,cpu:2", VERDICT(ERROR), "two rates"},
    {"CLASSCFG[c] CHARGERATE=procs:1,matlb:2", VERDICT(USED), "nothing declares matlb"},
    {"CLASSCFG[c] CHARGERATE=mem:1", VERDICT(USED), "no rate for procs"},
    {"FSTREE[t]\n<fstree>\n<tnode name='a'>", VERDICT(ERROR), "has no </fstree>"},
    {"FSTREE[t]\n<fstree>\n<node name='a'/>", VERDICT(ERROR), "not a <tnode>"},
    {"USERCFG[u] PDEF=p", VERDICT(USED), "no NODECFG line"},
    {"USERCFG[u] PRIORITY=5", VERDICT(USED), "while USERWEIGHT is 0"},
    {"USERWEIGHT 1\nUSERCFG[u] PRIORITY=5", VERDICT(USED), QUIET},
    {"USERCFG[u] QDEF=q\nRESERVATIONQOSLIST[1] q", VERDICT(USED), "never reached"},
};

static void the_last_line_is_judged(const void *data)
{
    const struct verdict_case *wanted = data;
    Waka__Node records[] = {{.name = "n1"}, {.name = "n2"}, {.name = "n10"}};
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    Waka__Resources resources = WAKA__RESOURCES__INIT;
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        records[i].resources = &resources;
        g_ptr_array_add(nodes, &records[i]);
    }
    g_autoptr(Config) config = config_of_text(wanted->text);
    config_lint(config, nodes);

    const Waka__ConfigLine *line = config->record->lines[config->record->n_lines - 1];
    g_autofree char *message = config_line_message(line);
    g_test_message("%s: %s", wanted->text, message);
    g_assert_cmpint(line->verdict, ==, wanted->verdict);
    g_assert_cmpint(line->warns, ==, wanted->warning != QUIET);
    g_assert_nonnull(strstr(message, wanted->warning ?: ""));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdup_printf("/verdicts/%zu", i);
        g_test_add_data_func(path, &cases[i], the_last_line_is_judged);
    }
    return g_test_run();
}
