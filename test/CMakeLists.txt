if(NOT TARGET lanewise_reference) # The sweep tool may have added it.
  add_subdirectory(reference)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(lanewise_test_support STATIC ${support_sources})
target_link_libraries(lanewise_test_support
  PUBLIC lanewise_reference lanewise::pthreadpool GTest::gtest Threads::Threads)
set_source_files_properties(support/digest.cc PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_DIGESTS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/digests.txt")

# Makes the sources in this folder of test/ one executable, lanewise_<folder>_test, and one ctest entry: a process for
# each case would spend most of an emulated run on starting up.
function(lanewise_add_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/test/${folder}/*.cc)
  add_executable(lanewise_${folder}_test ${sources})
  target_link_libraries(lanewise_${folder}_test PRIVATE lanewise_test_support GTest::gtest_main)
  # Optimising the expansions of test macros takes longer than running them.
  list(FILTER sources INCLUDE REGEX "_test\\.cc$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
  add_test(NAME ${folder} COMMAND lanewise_${folder}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# Each other folder is a test, and has its own CMakeLists.txt only if it needs more than the above.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders reference support)
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    lanewise_add_test(${folder})
  endif()
endforeach()
