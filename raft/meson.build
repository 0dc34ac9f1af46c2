libraft = dependency('raft')
if libraft.version().version_compare('<0.22')
  error('libraft @0@ can lose acknowledged writes; Waka needs 0.22 or later. Run ops/setup to replace it.'
        .format(libraft.version()))
endif

replication_dependencies = [proto, libraft, libuv, zlib]
replication_library = static_library('replication',
  'apply.c',
  'bootstrap.c',
  'consensus.c',
  'election.c',
  'entry_codec.c',
  'replication.c',
  'send_queue.c',
  'transport.c',
  'workarounds.c',
  dependencies: replication_dependencies,
)
replication = declare_dependency(
  link_with: replication_library,
  dependencies: replication_dependencies,
)
