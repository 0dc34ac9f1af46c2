store_dependencies = [proto, lmdb, zlib, zstd]
store_library = static_library('store',
  'checksum.c',
  'compress.c',
  'lmdb_errors.c',
  'local_tables.c',
  'marker_files.c',
  'open.c',
  'snapshot.c',
  'store.c',
  dependencies: store_dependencies,
)
store = declare_dependency(link_with: store_library, dependencies: store_dependencies)
