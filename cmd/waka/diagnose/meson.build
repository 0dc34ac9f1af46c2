cli_sources += files('commands.c', 'credentials.c', 'jobs.c', 'nodes.c', 'report.c')
