# Defines lanewise_xnnpack, if LANEWISE_XNNPACK_BUILD names an existing build of XNNPACK. Linking it gives <xnnpack.h>,
# "bench/xnnpack/bridge.h" and the macro LANEWISE_HAVE_XNNPACK.
#
# XNNPACK brings its own, newer cpuinfo and pthreadpool, which must not replace the ones that Lanewise was built for.
# So all three go into one shared library that exports neither. Never pass XNNPACK a pool that was created outside it.
include_guard(GLOBAL)

set(LANEWISE_XNNPACK_BUILD "" CACHE PATH "CMake build directory of a static XNNPACK, to measure Lanewise against")
if(NOT LANEWISE_XNNPACK_BUILD)
  return()
endif()

set(xnnpack_archives libXNNPACK.a libxnnpack-microkernels-prod.a cpuinfo/libcpuinfo.a pthreadpool/libpthreadpool.a)
list(TRANSFORM xnnpack_archives PREPEND "${LANEWISE_XNNPACK_BUILD}/")
foreach(file IN LISTS xnnpack_archives ITEMS "${LANEWISE_XNNPACK_BUILD}/CMakeCache.txt")
  if(NOT EXISTS "${file}")
    message(FATAL_ERROR "LANEWISE_XNNPACK_BUILD must name a finished, static CMake build of XNNPACK: no ${file}")
  endif()
endforeach()
load_cache("${LANEWISE_XNNPACK_BUILD}" READ_WITH_PREFIX peer_ XNNPACK_SOURCE_DIR)
list(POP_FRONT xnnpack_archives xnnpack_operators)

find_package(Threads REQUIRED)
set(xnnpack_exports "${CMAKE_CURRENT_LIST_DIR}/xnnpack/exports.map")
add_library(lanewise_xnnpack SHARED "${CMAKE_CURRENT_LIST_DIR}/xnnpack/bridge.cc")
set_target_properties(lanewise_xnnpack PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS "${xnnpack_exports}")
target_compile_features(lanewise_xnnpack PUBLIC cxx_std_17)
target_compile_definitions(lanewise_xnnpack PUBLIC LANEWISE_HAVE_XNNPACK)
target_include_directories(lanewise_xnnpack PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(lanewise_xnnpack SYSTEM
  PUBLIC "${peer_XNNPACK_SOURCE_DIR}/include"
  PRIVATE "${peer_XNNPACK_SOURCE_DIR}")
target_link_libraries(lanewise_xnnpack PRIVATE
  -Wl,--whole-archive "${xnnpack_operators}" -Wl,--no-whole-archive ${xnnpack_archives} Threads::Threads)
# -Bsymbolic keeps XNNPACK's inner calls as direct as in a static link.
target_link_options(lanewise_xnnpack PRIVATE
  "LINKER:--version-script=${xnnpack_exports}" LINKER:-Bsymbolic LINKER:--no-undefined)
