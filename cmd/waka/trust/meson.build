cli_sources += files('commands.c', 'renew.c', 'revoke.c')
