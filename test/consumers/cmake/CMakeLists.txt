# Someone else's project, which takes Lanewise in the given WAY. .ci/consumers copies it and examples/ out of the
# checkout and builds them there.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)
enable_testing()

if(WAY STREQUAL "find_package")
  find_package(lanewise 0.1 REQUIRED)
elseif(WAY STREQUAL "add_subdirectory")
  # This parent has its own pthreadpool and cpuinfo, and Lanewise must not look for others.
  foreach(package pthreadpool cpuinfo)
    add_library(${package} INTERFACE)
    target_link_libraries(${package} INTERFACE -l${package})
    set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
  endforeach()
  set(FETCHCONTENT_FULLY_DISCONNECTED ON)
  add_subdirectory(${LANEWISE_SOURCE} lanewise)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(lanewise GIT_REPOSITORY ${LANEWISE_SOURCE} GIT_TAG ${LANEWISE_COMMIT})
  FetchContent_MakeAvailable(lanewise)
else()
  message(FATAL_ERROR "WAY must be find_package, add_subdirectory or FetchContent")
endif()

foreach(target lanewise_cli lanewise_io lanewise_test_support example_gelu)
  if(TARGET ${target})
    message(FATAL_ERROR "A subproject should build only the library, but there is ${target}")
  endif()
endforeach()

add_subdirectory(examples)
