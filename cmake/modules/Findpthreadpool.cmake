# pthreadpool installs no CMake package of its own.
include(${CMAKE_CURRENT_LIST_DIR}/LanewiseFindCLibrary.cmake)
lanewise_find_c_library(pthreadpool)
