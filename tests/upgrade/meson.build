# A wakad from the future, for the upgrade tests alone. Its object file comes first, so the linker
# has no need of proto/base/version.c or sched/rules/cluster/migrations.c.
executable('wakad', 'next_format.c', '../../cmd/wakad/main.c', dependencies: server)
