if(NOT TARGET lanewise_reference) # The sweep tool may have added it.
  add_subdirectory(reference)
endif()

# GoogleTest's headers cost each file seconds, so a target's files are compiled as one. Their private names must differ.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# The folders and files that need what a platform lacks.
set(left_out "")
if(NOT LANEWISE_WITH_PTHREADPOOL)
  list(APPEND left_out embedding)
endif()
if(NOT UNIX) # POSIX files, pipes and memory maps; glibc's heap; ELF's rules for symbols.
  list(APPEND left_out allocation foreign_cpuinfo golden tools harness/checks_test quantize/huge_test)
endif()
if(WASI) # Threads and exceptions.
  list(APPEND left_out support/stack fused/resources_test runtime/library_test runtime/stack_test runtime/threads_test
       unary/operator_tester_test)
endif()
function(lanewise_find_sources result pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/test/${pattern})
  foreach(name IN LISTS left_out)
    list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/test/${name}.cc)
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

lanewise_find_sources(support_sources support/*.cc)
add_library(lanewise_test_support STATIC ${support_sources})
target_link_libraries(lanewise_test_support
  PUBLIC lanewise_reference GTest::gtest $<TARGET_NAME_IF_EXISTS:Threads::Threads>)
if(LANEWISE_WITH_PTHREADPOOL)
  target_link_libraries(lanewise_test_support PUBLIC lanewise::pthreadpool)
else()
  target_compile_definitions(lanewise_test_support PUBLIC LANEWISE_WITHOUT_PTHREADPOOL)
endif()
if(WASI)
  add_library(lanewise_wasi_support OBJECT support/wasi/missing.cc)
  target_link_libraries(lanewise_test_support INTERFACE $<TARGET_OBJECTS:lanewise_wasi_support>)
  add_dependencies(lanewise_test_support lanewise_wasi_support)
  target_compile_definitions(gtest PUBLIC GTEST_HAS_EXCEPTIONS=0 GTEST_HAS_STREAM_REDIRECTION=0 _WASI_EMULATED_SIGNAL)
  target_compile_options(gtest PRIVATE -w -fno-exceptions -include ${CMAKE_CURRENT_SOURCE_DIR}/support/wasi/missing.h)
endif()
target_compile_definitions(lanewise_test_support
  PRIVATE LANEWISE_DIGESTS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/digests.txt")
if(BUILD_SHARED_LIBS) # It exports only the API, so the tests cannot reach its thresholds.
  target_compile_definitions(lanewise_test_support PUBLIC LANEWISE_SHARED_LIBRARY)
endif()

# As a link, this flag comes after the -O2 of the others.
add_library(lanewise_unoptimised INTERFACE)
target_compile_options(lanewise_unoptimised INTERFACE -O0)

# Makes the sources in this folder of test/ one executable, lanewise_<folder>_test, and one ctest entry: a process for
# each case would spend most of an emulated run on starting up. Further arguments are libraries.
function(lanewise_add_test folder)
  set(target lanewise_${folder}_test)
  lanewise_find_sources(helpers ${folder}/*.cc)
  lanewise_find_sources(cases ${folder}/*_test.cc)
  list(REMOVE_ITEM helpers ${cases})
  add_executable(${target} ${cases})
  target_link_libraries(${target} PRIVATE lanewise_test_support GTest::gtest_main ${ARGN})
  # Optimising the expansions of test macros takes longer than running them.
  target_link_libraries(${target} PRIVATE lanewise_unoptimised)
  if(helpers)
    add_library(${target}_helpers OBJECT ${helpers})
    target_link_libraries(${target}_helpers PRIVATE lanewise_test_support ${ARGN})
    target_link_libraries(${target} PRIVATE ${target}_helpers)
  endif()
  add_test(NAME ${folder} COMMAND lanewise_${folder}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Each other folder is a test, and has its own CMakeLists.txt only if it needs more than the above.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders reference support ${left_out})
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    lanewise_add_test(${folder})
  endif()
endforeach()
