# lanewise::executorch, built against the ExecuTorch in LANEWISE_EXECUTORCH_ROOT. Its own CMake package needs a newer
# CMake than this project does, and the wheel's needs PyTorch, so the files are found directly.

get_filename_component(root "${LANEWISE_EXECUTORCH_ROOT}" ABSOLUTE BASE_DIR ${CMAKE_SOURCE_DIR})
include(check_root.cmake)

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
list(FILTER sources EXCLUDE REGEX "/(autoregister|java)\\.cc$")
add_library(lanewise_executorch_objects OBJECT ${sources})
target_include_directories(lanewise_executorch_objects PUBLIC include)
target_link_libraries(lanewise_executorch_objects PUBLIC lanewise lanewise_build_options lanewise_executorch_headers)
option(LANEWISE_EXECUTORCH_FAST_MATH "Start with fast math on, for an app that makes no call to Lanewise" OFF)
target_compile_definitions(lanewise_executorch_objects
  PRIVATE LW_EXECUTORCH_FAST_MATH=$<BOOL:${LANEWISE_EXECUTORCH_FAST_MATH}>)
set_target_properties(lanewise_executorch_objects PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Most of a file's compile time goes to ExecuTorch's headers.

# A shared library with a static ExecuTorch inside would have a registry of its own. So the library is shared only if
# ExecuTorch is, and otherwise the app links both.
if(runtime)
  list(FILTER threadpool INCLUDE REGEX "\\${CMAKE_SHARED_LIBRARY_SUFFIX}$")
  set(shared_executorch ${runtime} ${threadpool})
  add_library(lanewise_executorch SHARED src/java.cc)
  if(NOT APPLE)
    # The copy of Lanewise inside stays private, so that it cannot be mixed up with the app's. ExecuTorch keeps pointers
    # to the kernels, so dlclose must not unload them.
    target_link_options(lanewise_executorch PRIVATE LINKER:--gc-sections,--as-needed,--exclude-libs,ALL,-z,nodelete)
  endif()
else()
  set(shared_executorch "")
  add_library(lanewise_executorch STATIC)
endif()
set(libraries executorch)

# lanewise::executorch_autoregister, for a binary that makes no call to Lanewise. Apple's linker has no --wrap.
if(NOT APPLE)
  set(register_kernels _ZN10executorch7runtime16register_kernelsENS0_4SpanIKNS0_6KernelEEE)
  add_library(lanewise_executorch_autoregister STATIC src/autoregister.cc)
  target_compile_definitions(lanewise_executorch_autoregister PRIVATE LW_REGISTER_KERNELS="${register_kernels}")
  target_link_options(lanewise_executorch_autoregister INTERFACE
    LINKER:--wrap=${register_kernels},--undefined=__wrap_${register_kernels})
  list(APPEND libraries executorch_autoregister)
endif()

foreach(name IN LISTS libraries)
  add_library(lanewise::${name} ALIAS lanewise_${name})
  target_sources(lanewise_${name} PRIVATE $<TARGET_OBJECTS:lanewise_executorch_objects>)
  # ExecuTorch comes first, so that its pthreadpool and cpuinfo are the ones that get loaded.
  target_link_libraries(lanewise_${name}
    PUBLIC ${shared_executorch} lanewise_executorch_headers PRIVATE lanewise $<BUILD_INTERFACE:lanewise_build_options>)
  target_include_directories(lanewise_${name} PUBLIC
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/include>"
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(lanewise_${name} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
endforeach()
set_target_properties(lanewise_executorch_headers PROPERTIES EXPORT_NAME executorch_headers)

list(TRANSFORM libraries PREPEND lanewise_)
foreach(target IN LISTS libraries ITEMS lanewise_executorch_objects)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON POSITION_INDEPENDENT_CODE ON)
endforeach()

if(LANEWISE_INSTALL)
  set_target_properties(lanewise_executorch PROPERTIES
    INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN> INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${libraries} lanewise_executorch_headers EXPORT lanewise-targets)
  install(DIRECTORY include/ TYPE INCLUDE)
endif()

# These need neither pthreadpool nor the rest of the tests, so they have an option of their own.
option(LANEWISE_EXECUTORCH_PROGRAMS "Build the tests and races of the ExecuTorch kernels, which need its wheel" OFF)
if(NOT LANEWISE_EXECUTORCH_PROGRAMS)
  return()
endif()

# The stock kernels and the delegate register themselves as they load, so no symbol of theirs is ever named.
lanewise_find_executorch(stock executorch_kernels_optimized executorch_kernels_quantized executorch_backend_xnnpack)
file(GLOB llama_kernels ${root}/extension/llm/custom_ops/libcustom_ops_aot_lib.so)
file(GLOB python_bindings RELATIVE ${root}/extension/pybindings ${root}/extension/pybindings/_C.*.so)
if(NOT runtime OR NOT stock OR NOT llama_kernels OR NOT EXISTS ${root}/../torch)
  message(FATAL_ERROR "LANEWISE_EXECUTORCH_PROGRAMS needs the pip wheel for Linux with PyTorch beside it, "
                      "which ${root} is not")
endif()

# The wheel has llama's kernels only in a library for Python. That names the bindings, which cannot load without an
# interpreter, but uses nothing of them. So an empty library takes their name.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
add_library(lanewise_executorch_no_bindings SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(lanewise_executorch_no_bindings PROPERTIES OUTPUT_NAME ${python_bindings} PREFIX "" SUFFIX "")

add_library(lanewise_executorch_stock INTERFACE)
target_link_libraries(lanewise_executorch_stock INTERFACE
  -Wl,--push-state,--no-as-needed ${stock} lanewise_executorch_no_bindings ${llama_kernels} -Wl,--pop-state
  ${runtime} ${threadpool} lanewise_build_options)
target_link_options(lanewise_executorch_stock INTERFACE LINKER:--allow-shlib-undefined)

# For programs that take longer to optimise than to run. Link it last, so that its flag wins.
add_library(lanewise_executorch_unoptimized INTERFACE)
target_compile_options(lanewise_executorch_unoptimized INTERFACE -O0)

add_library(lanewise_executorch_cases STATIC test/cache_cases.cc test/cases.cc test/frame.cc)
target_link_libraries(lanewise_executorch_cases
  PUBLIC lanewise_build_options lanewise_executorch_headers PRIVATE lanewise_executorch_unoptimized)
set_source_files_properties(test/frame.cc PROPERTIES COMPILE_OPTIONS -O1) # It fills and reads large tensors.

enable_testing()
add_subdirectory(test)
add_subdirectory(bench)
