# `cpack` makes a tarball that works wherever it is unpacked, and Debian packages. ittprof-mpi has one of its own,
# so that the rest does not depend on MPI.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The ittprof authors")
set(CPACK_PACKAGE_FILE_NAME ittprof-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Exports load these only when they need them, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libsqlite3-0)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopen-trace-format2-10)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME ittprof)
set(CPACK_DEBIAN_MAIN_DESCRIPTION
  "Records the tasks of TBB, OpenMP, oneDNN, PyTorch and SYCL, samples call paths,\nand shows which code ran inside which task.")
set(CPACK_DEBIAN_MPI_DESCRIPTION "Divides the report of a large recording among the ranks of an MPI job.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "ittprof (= ${PROJECT_VERSION})")
include(CPack)
