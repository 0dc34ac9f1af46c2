# The simulation of faults in tests/ checks the same invariants.
auditor_library = static_library('auditor',
  'auditor.c', 'lineup.c', 'overdraft.c', 'trespass.c',
  dependencies: sched,
)
auditor = declare_dependency(link_with: auditor_library, dependencies: sched)

cli_sources += files(
  'agents.c',
  'cluster.c',
  'command.c',
  'journal.c',
  'judge.c',
  'play.c',
  'scenario.c',
  'shell.c',
  'words.c',
)
cli_dependencies += [auditor, ledger]
