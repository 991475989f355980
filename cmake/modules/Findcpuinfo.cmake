# cpuinfo has a CMake package, but Debian 12's names files under /usr/lib/lib, and loading it is a fatal error.
include(${CMAKE_CURRENT_LIST_DIR}/LanewiseFindCLibrary.cmake)
lanewise_find_c_library(cpuinfo)
