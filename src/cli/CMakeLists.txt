find_package(Threads REQUIRED)
target_sources(ip_host PRIVATE ../host/progress.c ../host/terminal.c)
target_link_libraries(ip_host PUBLIC Threads::Threads m)
