cli_sources += files('backup.c', 'backup_file.c', 'commands.c', 'release.c', 'restore.c', 'survivor.c', 'verify.c')
