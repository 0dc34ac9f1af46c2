# The replica's logic, which has no clock or socket of its own. The simulator runs it too.
ledger_library = static_library('ledger',
  'wakad/change_limit.c', 'wakad/leader.c', 'wakad/ledger.c', 'wakad/liveness.c', 'wakad/replies.c', 'wakad/ticket.c', 'wakad/turns.c',
  'wakad/history/accounting.c', 'wakad/history/annals.c', 'wakad/history/export.c',
  'wakad/history/ended_jobs.c', 'wakad/history/scribe.c',
  dependencies: [sched, store],
)
ledger = declare_dependency(link_with: ledger_library, dependencies: [sched, store])

subdir('page')
subdir('waka')
# After the command line, whose library answers its HTTP API.
subdir('wakad')
subdir('waka-agent')
