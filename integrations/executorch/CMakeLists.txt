# lanewise::executorch, built against the ExecuTorch in LANEWISE_EXECUTORCH_ROOT. Its own CMake package needs a newer
# CMake than this project does, and the wheel's needs PyTorch, so the files are found directly.

get_filename_component(root "${LANEWISE_EXECUTORCH_ROOT}" ABSOLUTE BASE_DIR ${CMAKE_SOURCE_DIR})
if(NOT EXISTS ${root}/include/executorch/runtime/kernel/operator_registry.h)
  message(FATAL_ERROR "LANEWISE_EXECUTORCH_ROOT is ${root}, which has no include/executorch/runtime/kernel. "
                      "Name the executorch folder of the pip wheel, or the prefix of an install.")
endif()

# The paths of the libraries that have one of these names.
function(lanewise_find_executorch result)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/lib*/lib\\0.*" OUTPUT_VARIABLE patterns)
  file(GLOB paths ${patterns})
  set(${result} ${paths} PARENT_SCOPE)
endfunction()

lanewise_find_executorch(runtime executorch)
lanewise_find_executorch(threadpool executorch_threadpool extension_threadpool)
list(FILTER runtime INCLUDE REGEX "\\${CMAKE_SHARED_LIBRARY_SUFFIX}$")

add_library(lanewise_executorch_headers INTERFACE)
# The wheel may lie inside this checkout. CMake refuses to export such a path, unless it is in a generator expression.
target_include_directories(lanewise_executorch_headers SYSTEM INTERFACE
  $<1:${root}/include> $<1:${root}/include/executorch/runtime/core/portable_type/c10>)
target_compile_definitions(lanewise_executorch_headers INTERFACE
  C10_USING_CUSTOM_GENERATED_MACROS $<$<BOOL:${threadpool}>:ET_USE_THREADPOOL>)
target_compile_features(lanewise_executorch_headers INTERFACE cxx_std_17)

# Objects, because the tests of single kernels need more than the library exports.
file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_library(lanewise_executorch_objects OBJECT ${sources})
target_include_directories(lanewise_executorch_objects PUBLIC include)
target_link_libraries(lanewise_executorch_objects PUBLIC lanewise lanewise_build_options lanewise_executorch_headers)
target_compile_options(lanewise_executorch_objects PRIVATE -fno-exceptions -fno-rtti)
set_target_properties(lanewise_executorch_objects PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON)

# A shared library with a static ExecuTorch inside would have a registry of its own. So the library is shared only if
# ExecuTorch is, and otherwise the app links both.
if(runtime)
  list(FILTER threadpool INCLUDE REGEX "\\${CMAKE_SHARED_LIBRARY_SUFFIX}$")
  add_library(lanewise_executorch SHARED $<TARGET_OBJECTS:lanewise_executorch_objects>)
  # ExecuTorch has a pthreadpool and a cpuinfo of its own. It comes first, so that no second copy is loaded.
  target_link_libraries(lanewise_executorch PUBLIC ${runtime} ${threadpool} PRIVATE lanewise)
  if(NOT APPLE)
    # The copy of Lanewise inside stays private, so that it cannot be mixed up with the app's.
    target_link_options(lanewise_executorch PRIVATE LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)
  endif()
else()
  add_library(lanewise_executorch STATIC $<TARGET_OBJECTS:lanewise_executorch_objects>)
  target_link_libraries(lanewise_executorch PRIVATE lanewise)
endif()
add_library(lanewise::executorch ALIAS lanewise_executorch)
target_link_libraries(lanewise_executorch PUBLIC lanewise_executorch_headers)
target_include_directories(lanewise_executorch PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/include>"
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(lanewise_executorch PROPERTIES EXPORT_NAME executorch LINKER_LANGUAGE CXX)
set_target_properties(lanewise_executorch_headers PROPERTIES EXPORT_NAME executorch_headers)

if(LANEWISE_INSTALL)
  set_target_properties(lanewise_executorch PROPERTIES
    INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN> INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lanewise_executorch lanewise_executorch_headers EXPORT lanewise-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endif()

# These need neither pthreadpool nor the rest of the tests, so they have an option of their own.
option(LANEWISE_EXECUTORCH_PROGRAMS "Build the tests and races of the ExecuTorch kernels, which need its wheel" OFF)
if(NOT LANEWISE_EXECUTORCH_PROGRAMS)
  return()
endif()

# The stock kernels and the delegate register themselves as they load, so no symbol of theirs is ever named.
lanewise_find_executorch(stock executorch_kernels_optimized executorch_kernels_quantized executorch_backend_xnnpack)
if(NOT runtime OR NOT stock)
  message(FATAL_ERROR "LANEWISE_EXECUTORCH_PROGRAMS needs the shared libraries of the pip wheel, which ${root} lacks")
endif()
add_library(lanewise_executorch_stock INTERFACE)
target_link_libraries(lanewise_executorch_stock INTERFACE
  -Wl,--push-state,--no-as-needed ${stock} -Wl,--pop-state ${runtime} ${threadpool} lanewise_build_options)

add_library(lanewise_executorch_cases STATIC test/cases.cc test/frame.cc)
target_link_libraries(lanewise_executorch_cases PUBLIC lanewise_build_options lanewise_executorch_headers)
# These two take longer to optimise than to run.
set_source_files_properties(test/cases.cc PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(test/frame.cc PROPERTIES COMPILE_OPTIONS -O1)

enable_testing()
add_subdirectory(test)
add_subdirectory(bench)
