cli_sources += files('arguments.c', 'cli.c', 'help.c', 'job_pages.c', 'output.c', 'registry.c', 'run.c', 'tables.c')
classic_names += ['diagnose', 'mdiag']
