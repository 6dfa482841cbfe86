# The shells' scripts ask the command itself what to complete.
set(share ${PROJECT_BINARY_DIR}/share)
configure_file(completion/ittprof.bash ${share}/bash-completion/completions/ittprof COPYONLY)
configure_file(completion/_ittprof ${share}/zsh/site-functions/_ittprof COPYONLY)
install(DIRECTORY ${share}/bash-completion ${share}/zsh DESTINATION share)

# The command writes its own manual page, which takes a machine or an emulator that can run it.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No manual page without CMAKE_CROSSCOMPILING_EMULATOR; `ittprof --manual` writes it")
  return()
endif()
set(page ${share}/man/man1/ittprof.1)
file(MAKE_DIRECTORY ${share}/man/man1)
add_custom_command(OUTPUT ${page} DEPENDS ittprof COMMAND ittprof --manual > ${page})
add_custom_target(ittprof-manual ALL DEPENDS ${page})
install(FILES ${page} DESTINATION share/man/man1)
