cli_sources += files(
  'commands.c', 'daemons.c', 'folders.c', 'init.c', 'local.c', 'ports.c', 'status.c', 'steps.c', 'token.c',
  'upgrade.c',
)
cli_dependencies += [net]
