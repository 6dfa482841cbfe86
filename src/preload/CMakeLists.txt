target_sources(ittprof-preload PRIVATE processes.c)

ip_guest_library(ittprof-heap heap.c heap_new.c)
target_link_libraries(ittprof-heap PRIVATE ittprof-runtime)
# A sanitizer allocates before it can run instrumented code. The wrappers' own names are no built-in functions.
target_compile_options(ittprof-heap PRIVATE -fno-sanitize=all -fno-builtin -fasynchronous-unwind-tables)
set_target_properties(ittprof-heap PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ittprof INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON
  INTERPROCEDURAL_OPTIMIZATION OFF)
install(TARGETS ittprof-heap DESTINATION lib/ittprof)
