# The replica's logic, which has no clock or socket of its own. The simulator runs it too.
ledger_library = static_library('ledger',
  'leader.c', 'ledger.c', 'liveness.c', 'replies.c', 'ticket.c',
  dependencies: [sched, store],
)
ledger = declare_dependency(link_with: ledger_library, dependencies: [sched, store])

subdir('server')
wakad = executable('wakad', 'main.c', dependencies: server, install: true, install_tag: 'server')
