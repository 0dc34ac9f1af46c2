subdir('server')
wakad = executable('wakad', 'main.c', dependencies: server, install: true, install_tag: 'server')
