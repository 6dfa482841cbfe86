# Subscribers name the dispatcher by this SONAME, and so bind to whichever one the runtime has loaded.
file(GLOB sources CONFIGURE_DEPENDS *.c)
ip_guest_library(xptifw ${sources})
target_link_libraries(xptifw PRIVATE ip_common)
target_link_options(xptifw PRIVATE -Wl,-Bsymbolic)
set_target_properties(xptifw PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ittprof)

install(TARGETS xptifw LIBRARY DESTINATION lib/ittprof)
