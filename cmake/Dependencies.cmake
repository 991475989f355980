# Each dependency is the parent project's target if there is one, else an installed copy, else a pinned download.
# The order matters: two copies of pthreadpool in one process crash.

include(FetchContent)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/modules)

# Declaring downloads nothing, and a parent's earlier declaration of the same name wins.
function(lanewise_pin package repository commit)
  FetchContent_Declare(${package} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${commit})
endfunction()

lanewise_pin(pthreadpool google/pthreadpool 0e6ca13779b57d397a5ba6bfdcaa8a275bc8ea2e)
lanewise_pin(fxdiv Maratyszcza/FXdiv 63058eff77e11aa15bf531df5dd34395ec3017c8)
lanewise_pin(cpuinfo pytorch/cpuinfo d6108819d1d41c749b076e250be454c4559cb771)
lanewise_pin(fp16 Maratyszcza/FP16 782eea126dc5c755827be751a099eb01826175cf)
lanewise_pin(GTest google/googletest 6910c9d9165801d8827d628cb72eb7ea9dd538c5) # 1.16.0
lanewise_pin(benchmark google/benchmark eddb0241389718a23a42db6af5f0164b6e0139af) # 1.9.4
lanewise_pin(CLI11 CLIUtils/CLI11 4160d259d961cd393fd8d67590a8c7d210207348) # 2.5.0
lanewise_pin(nlohmann_json nlohmann/json 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03) # 3.11.3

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
endfunction()

# Makes sure of `target`. A macro, because imported targets and their variables belong to the caller's scope.
macro(lanewise_require package target)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
  endif()
  if(NOT TARGET ${target})
    lanewise_fetch(${package} ${ARGN})
  endif()
endmacro()

# Defines lanewise::<package> as the copy that the library uses. Built from source, these packages have a target
# <package>; installed, <package>::<package>.
macro(lanewise_require_for_library package)
  if(NOT TARGET ${package})
    lanewise_require(${package} ${package}::${package} ${ARGN})
  endif()
  add_library(lanewise::${package} INTERFACE IMPORTED GLOBAL)
  if(TARGET ${package})
    target_link_libraries(lanewise::${package} INTERFACE ${package})
  else()
    target_link_libraries(lanewise::${package} INTERFACE ${package}::${package})
  endif()
endmacro()

lanewise_require_for_library(pthreadpool PTHREADPOOL_BUILD_TESTS PTHREADPOOL_BUILD_BENCHMARKS)
lanewise_require_for_library(cpuinfo CPUINFO_BUILD_TOOLS CPUINFO_BUILD_UNIT_TESTS CPUINFO_BUILD_MOCK_TESTS
                             CPUINFO_BUILD_BENCHMARKS)
lanewise_require_for_library(fp16 FP16_BUILD_TESTS FP16_BUILD_BENCHMARKS FP16_INSTALL_LIBRARY)

if(LANEWISE_BUILD_TESTS OR LANEWISE_BUILD_TOOLS OR LANEWISE_BUILD_BENCHMARKS)
  find_package(Threads REQUIRED)
  lanewise_require(nlohmann_json nlohmann_json::nlohmann_json)
endif()
if(LANEWISE_BUILD_TESTS)
  lanewise_require(GTest GTest::gtest_main INSTALL_GTEST)
endif()
if(LANEWISE_BUILD_TOOLS)
  lanewise_require(CLI11 CLI11::CLI11)
endif()
if(LANEWISE_BUILD_BENCHMARKS)
  lanewise_require(benchmark benchmark::benchmark BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_INSTALL
                   BENCHMARK_ENABLE_WERROR)
endif()
