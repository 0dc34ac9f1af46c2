cli_sources += files(
  'commands.c', 'daemons.c', 'folders.c', 'init.c', 'local.c', 'ports.c', 'status.c', 'token.c',
)
cli_dependencies += [net]
