# What is installed, and how other projects find it. Folders with targets of their own install those.
install(TARGETS ittprof DESTINATION bin)
install(TARGETS ittprof-runtime ittnotify_refcol DESTINATION lib)
install(TARGETS ittprof-jit ittprof-preload DESTINATION lib/ittprof)

# The C API's files, which make the build folder usable as a prefix too.
include(CMakePackageConfigHelpers)
set(package lib/cmake/ittprof)
configure_file(include/ittprof.h include/ittprof.h COPYONLY)
configure_file(cmake/ittprof.pc.in lib/pkgconfig/ittprof.pc @ONLY)
configure_file(cmake/ittprofConfig.cmake ${package}/ittprofConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/ittprofConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES include/ittprof.h DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/pkgconfig ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib)
install(DIRECTORY docs examples DESTINATION share/doc/ittprof)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/ittprof)

# The same names as find_package() gives, for a project that has ours as a subdirectory.
target_include_directories(ittprof-runtime INTERFACE ${PROJECT_SOURCE_DIR}/include)
add_library(ittprof::ittprof ALIAS ittprof-runtime)
add_executable(ittprof::command ALIAS ittprof)
