if(NOT TARGET lanewise_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/test/reference ${PROJECT_BINARY_DIR}/test/reference)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lanewise_sweep ${sources})
set_target_properties(lanewise_sweep PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Parses the headers once.
target_link_libraries(lanewise_sweep PRIVATE lanewise_reference CLI11::CLI11)
# These hold the loops over every input, which must be vectorised.
set_source_files_properties(block.cc tally.cc PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0) # CLI11 is slow to optimise.

include(${PROJECT_SOURCE_DIR}/bench/xnnpack.cmake)
if(TARGET lanewise_xnnpack)
  target_link_libraries(lanewise_sweep PRIVATE lanewise_xnnpack)
endif()

if(LANEWISE_BUILD_TESTS)
  add_test(NAME sweep COMMAND lanewise_sweep --stride 65537 sqrt sin gelu)
endif()
