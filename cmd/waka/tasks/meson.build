cli_sources += files('commands.c', 'interactive.c', 'parallel.c', 'stream.c')
cli_dependencies += [net]
classic_names += ['pbsdsh', 'waka-rsh']
