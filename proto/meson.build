subdir('schema')

proto_library = static_library('proto',
  schema_sources, schema_headers,
  'arena.c', 'error.c', 'message.c',
  include_directories: [root, schema_include],
  dependencies: [glib, protobuf_c],
)
proto = declare_dependency(
  link_with: proto_library,
  sources: schema_headers,
  include_directories: [root, schema_include],
  dependencies: [glib, protobuf_c],
)
