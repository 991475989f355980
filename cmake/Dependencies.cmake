# Each dependency is the parent project's target if there is one, else an installed copy, else a pinned download.
# The order matters: two copies of pthreadpool in one process crash.

include(FetchContent)
include(${CMAKE_CURRENT_LIST_DIR}/modules/LanewiseAdopt.cmake)

# Declaring downloads nothing, and a parent's earlier declaration of the same name wins.
set(pin_pattern [["(.+)": ."(.+)", "([0-9a-f]+)"]])
file(STRINGS ${PROJECT_SOURCE_DIR}/third_party/pins.bzl pins REGEX "${pin_pattern}")
foreach(pin IN LISTS pins)
  string(REGEX MATCH "${pin_pattern}" pin "${pin}")
  FetchContent_Declare(${CMAKE_MATCH_1} GIT_REPOSITORY https://github.com/${CMAKE_MATCH_2}.git GIT_TAG ${CMAKE_MATCH_3})
endforeach()

# What Lanewise fetches ends up inside its user's program, so it is optimised whatever the build type, and the linker
# may drop what is not called. A parent's `cmake --install` leaves it out, unless that installs Lanewise too.
function(lanewise_fit_to_library package)
  get_target_property(type ${package} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    target_compile_options(${package} PRIVATE -O2 -ffunction-sections -fdata-sections)
  endif()
  if(package STREQUAL "pthreadpool" AND MINGW) # It takes Windows to have C11's threads and <alloca.h>.
    target_compile_definitions(pthreadpool PRIVATE PTHREADPOOL_USE_PTHREADS=1)
    file(CONFIGURE OUTPUT mingw/alloca.h CONTENT "#include <malloc.h>\n")
    target_include_directories(pthreadpool PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/mingw)
  endif()
  if(NOT LANEWISE_INSTALL)
    get_target_property(folder ${package} SOURCE_DIR)
    set_property(DIRECTORY ${folder} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Builds a pinned package, with the options listed after it turned off.
function(lanewise_fetch package)
  message(STATUS "Lanewise: ${package} is not installed, so its pinned version is built")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # Lets a plain variable override an option().
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  foreach(option IN LISTS ARGN)
    set(${option} OFF)
  endforeach()
  if(package STREQUAL "pthreadpool" AND NOT DEFINED FXDIV_SOURCE_DIR)
    # Left alone, pthreadpool downloads the tip of FXdiv.
    if(NOT TARGET fxdiv)
      lanewise_fetch(fxdiv FXDIV_BUILD_TESTS FXDIV_BUILD_BENCHMARKS)
    endif()
    get_target_property(FXDIV_SOURCE_DIR fxdiv SOURCE_DIR)
  endif()
  FetchContent_MakeAvailable(${package})
  if(package MATCHES "^(pthreadpool|cpuinfo|fxdiv)$")
    lanewise_fit_to_library(${package})
  endif()
endfunction()

function(lanewise_require package target)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
  endif()
  if(NOT TARGET ${target})
    lanewise_fetch(${package} ${ARGN})
  endif()
endfunction()

function(lanewise_require_for_library package)
  lanewise_adopt(${package})
  if(NOT TARGET lanewise::${package})
    lanewise_fetch(${package} ${ARGN})
    lanewise_adopt(${package})
  endif()
endfunction()

# The packages that the library links. It asks cpuinfo only on AArch64, and any copy that it brought into a process
# without need could displace the one that another library was compiled for.
set(lanewise_linked_packages "")
if(LANEWISE_WITH_PTHREADPOOL)
  list(APPEND lanewise_linked_packages pthreadpool)
  lanewise_require_for_library(pthreadpool PTHREADPOOL_BUILD_TESTS PTHREADPOOL_BUILD_BENCHMARKS)
endif()
if(LANEWISE_WITH_CPUINFO AND "neonfp16" IN_LIST LANEWISE_EXTENSION_ISAS AND NOT APPLE)
  list(APPEND lanewise_linked_packages cpuinfo)
endif()
# `lanewise info` names the CPU with it.
if("cpuinfo" IN_LIST lanewise_linked_packages OR (LANEWISE_BUILD_TOOLS AND LANEWISE_WITH_CPUINFO))
  lanewise_require_for_library(cpuinfo CPUINFO_BUILD_TOOLS CPUINFO_BUILD_UNIT_TESTS CPUINFO_BUILD_MOCK_TESTS
                               CPUINFO_BUILD_BENCHMARKS)
endif()
lanewise_require_for_library(fp16 FP16_BUILD_TESTS FP16_BUILD_BENCHMARKS FP16_INSTALL_LIBRARY)

if((LANEWISE_BUILD_TESTS AND NOT WASI) OR LANEWISE_BUILD_TOOLS OR LANEWISE_BUILD_BENCHMARKS)
  find_package(Threads REQUIRED)
endif()
if((LANEWISE_BUILD_TESTS AND UNIX) OR LANEWISE_BUILD_TOOLS OR LANEWISE_BUILD_BENCHMARKS)
  lanewise_require(nlohmann_json nlohmann_json::nlohmann_json)
endif()
if(LANEWISE_BUILD_TESTS)
  set(gtest_disable_pthreads ${WASI})
  lanewise_require(GTest GTest::gtest_main INSTALL_GTEST)
endif()
if(LANEWISE_BUILD_TOOLS)
  lanewise_require(CLI11 CLI11::CLI11)
endif()
if(LANEWISE_BUILD_BENCHMARKS)
  lanewise_require(benchmark benchmark::benchmark BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_INSTALL
                   BENCHMARK_ENABLE_WERROR)
endif()
