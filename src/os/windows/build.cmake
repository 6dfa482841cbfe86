# What the drop-in's build needs on Windows.
target_compile_options(ip_flags INTERFACE -include ${CMAKE_CURRENT_LIST_DIR}/prelude.h)

target_sources(ittnotify_refcol PRIVATE ${CMAKE_CURRENT_LIST_DIR}/refcol.def)
target_link_options(ittnotify_refcol PRIVATE -static)
