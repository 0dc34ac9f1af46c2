cli_sources += files('commands.c', 'issuing.c', 'renew.c', 'revoke.c', 'rotate.c')
