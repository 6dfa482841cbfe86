install(TARGETS ittprof DESTINATION bin)
install(TARGETS runtime ittnotify_refcol DESTINATION lib)
install(TARGETS ittprof-jit ittprof-preload DESTINATION lib/ittprof)

# The C API's files, which make the build folder usable as a prefix too.
include(CMakePackageConfigHelpers)
set(package lib/cmake/ittprof)
configure_file(include/ittprof.h include/ittprof.h COPYONLY)
configure_file(cmake/ittprof.pc.in lib/pkgconfig/ittprof.pc @ONLY)
configure_file(cmake/ittprofConfig.cmake ${package}/ittprofConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/ittprofConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES include/ittprof.h DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib)
