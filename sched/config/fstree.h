/* Moab's fairshare tree, in both of its forms, read as the ACCOUNTCFG lines that say the same:
 *
 *     FSTREE[science] SHARES=3 MEMBERLIST=chem,user:ann     ACCOUNTCFG[science] SHARES=3
 *                                                           ACCOUNTCFG[chem] PARENT=science
 *                                                           ACCOUNTCFG[science] MEMBERULIST=ann
 *     FSTREE[site]
 *     <fstree>
 *       <tnode name="chem" type="acct" share="2">           ACCOUNTCFG[chem] SHARES=2
 *         <tnode name="ann" type="user" share="5"/>         ACCOUNTCFG[chem] MEMBERULIST=ann
 *       </tnode>                                                             SHARES[USER:ann]=5
 *     </fstree>
 *
 * Each of the new statements has the line that it came from, which so gets its verdict. */
#pragma once

#include "sched/config/source.h"

/* `statements`, with those of any tree replaced. */
struct statements fstree_translate(struct config *config, struct statements statements);
