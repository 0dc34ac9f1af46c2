cli_sources += files('command.c', 'replay.c', 'trace.c')
cli_dependencies += [dependency('zlib')]
