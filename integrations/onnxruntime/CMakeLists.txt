# The ONNX Runtime plug-in, with Lanewise inside it. pip builds it from here too.
cmake_minimum_required(VERSION 3.22)
project(onnxruntime_ep_lanewise LANGUAGES C CXX)

option(LANEWISE_EP_BUILD_TESTS "Build the tests of the graph matching" OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# An sdist carries a copy of the library.
set(lanewise_dir ${PROJECT_SOURCE_DIR}/lanewise)
if(NOT EXISTS ${lanewise_dir})
  get_filename_component(lanewise_dir ../.. ABSOLUTE)
endif()

include(RuntimeHeaders.cmake)

# The runtime may hold its own cpuinfo and pthreadpool, and two versions of either in one process misread each other.
set(LANEWISE_WITH_CPUINFO OFF)
set(LANEWISE_WITH_PTHREADPOOL OFF)
set(BUILD_SHARED_LIBS OFF)
add_subdirectory(${lanewise_dir} lanewise EXCLUDE_FROM_ALL)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Everything that needs nothing of the runtime.
file(GLOB core_sources CONFIGURE_DEPENDS src/attention/*.cc src/matching/*.cc src/running/*.cc)
add_library(lanewise_ep_core STATIC ${core_sources})
target_include_directories(lanewise_ep_core PUBLIC src)
target_link_libraries(lanewise_ep_core PUBLIC lanewise::lanewise lanewise_build_options)

file(GLOB provider_sources CONFIGURE_DEPENDS src/provider/*.cc)
add_library(onnxruntime_ep_lanewise SHARED ${provider_sources})
target_include_directories(onnxruntime_ep_lanewise SYSTEM PRIVATE ${runtime_headers})
target_link_libraries(onnxruntime_ep_lanewise PRIVATE lanewise_ep_core)
if(APPLE)
  target_link_options(onnxruntime_ep_lanewise PRIVATE
    LINKER:-dead_strip LINKER:-exported_symbol,_CreateEpFactories LINKER:-exported_symbol,_ReleaseEpFactory)
else()
  target_link_options(onnxruntime_ep_lanewise PRIVATE
    LINKER:--gc-sections,--as-needed,--no-undefined LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)
endif()

if(SKBUILD)
  install(TARGETS onnxruntime_ep_lanewise LIBRARY DESTINATION onnxruntime_ep_lanewise)
else()
  install(TARGETS onnxruntime_ep_lanewise)
endif()

if(LANEWISE_EP_BUILD_TESTS)
  lanewise_require(GTest GTest::gmock_main INSTALL_GTEST)
  file(GLOB test_sources CONFIGURE_DEPENDS test/*.cc)
  add_executable(lanewise_ep_test ${test_sources})
  set_source_files_properties(${test_sources} PROPERTIES COMPILE_OPTIONS -O0)
  target_link_libraries(lanewise_ep_test PRIVATE lanewise_ep_core GTest::gmock_main)
endif()
