store_dependencies = [proto, lmdb, zlib, zstd]
store_library = static_library('store',
  'damage.c', 'image.c', 'marks.c', 'open.c', 'packing.c', 'shelves.c', 'store.c',
  dependencies: store_dependencies,
)
store = declare_dependency(link_with: store_library, dependencies: store_dependencies)
