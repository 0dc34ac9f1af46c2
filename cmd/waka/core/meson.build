cli_sources += files('arguments.c', 'cli.c', 'help.c', 'output.c', 'registry.c', 'run.c', 'tables.c')
classic_names += ['diagnose', 'mdiag']
