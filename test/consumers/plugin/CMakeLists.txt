# Someone else's plug-in, which holds a private Lanewise, and a host that loads it. .ci/plugin builds and runs them.
cmake_minimum_required(VERSION 3.22)
project(plugin C CXX)

set(LANEWISE_WITH_CPUINFO OFF)
set(LANEWISE_WITH_PTHREADPOOL OFF)
add_subdirectory(${LANEWISE_SOURCE} lanewise)
if(TARGET lanewise::cpuinfo OR TARGET lanewise::pthreadpool)
  message(FATAL_ERROR "Lanewise looked for a library that was turned off")
endif()

add_library(plugin MODULE plugin.c)
target_link_libraries(plugin PRIVATE lanewise::lanewise)
target_link_options(plugin PRIVATE LINKER:--exclude-libs,ALL,--as-needed,--no-undefined)

add_executable(host host.c)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
