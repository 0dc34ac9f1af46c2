cli_sources += files('command.c', 'read.c', 'write.c')
