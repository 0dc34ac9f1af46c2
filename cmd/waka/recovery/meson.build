cli_sources += files('commands.c', 'verify.c')
