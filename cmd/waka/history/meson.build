cli_sources += files('commands.c', 'events.c', 'query.c', 'runs.c', 'usage.c')
