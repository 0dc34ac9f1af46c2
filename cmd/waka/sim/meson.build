cli_sources += files(
  'agents.c',
  'auditor.c',
  'cluster.c',
  'command.c',
  'journal.c',
  'judge.c',
  'lineup.c',
  'overdraft.c',
  'play.c',
  'scenario.c',
  'shell.c',
  'trespass.c',
  'words.c',
)
cli_dependencies += [ledger]
