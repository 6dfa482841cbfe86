# What the drop-in's build needs on Windows.
target_compile_options(ip_flags INTERFACE -include ${CMAKE_CURRENT_LIST_DIR}/prelude.h)

# A cross compiler does not look where the host keeps this header, and should not see the host's others.
pkg_get_variable(xxhash_folder libxxhash includedir)
configure_file(${xxhash_folder}/xxhash.h ${PROJECT_BINARY_DIR}/xxhash/xxhash.h COPYONLY)
target_include_directories(ip_flags SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/xxhash)

target_sources(ittnotify_refcol PRIVATE ${CMAKE_CURRENT_LIST_DIR}/refcol.def)
target_link_options(ittnotify_refcol PRIVATE -static)
