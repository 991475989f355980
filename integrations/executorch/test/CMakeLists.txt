lanewise_require(GTest GTest::gtest_main INSTALL_GTEST)

add_executable(lanewise_executorch_kernels_test
  kernels_test.cc fallback_test.cc values_test.cc ${PROJECT_SOURCE_DIR}/test/allocation/heap.cc)
target_link_libraries(lanewise_executorch_kernels_test PRIVATE lanewise_executorch_objects lanewise_executorch_cases)

add_executable(lanewise_executorch_models_test models_test.cc)
target_link_libraries(lanewise_executorch_models_test PRIVATE lanewise::executorch)
target_compile_definitions(lanewise_executorch_models_test
  PRIVATE LANEWISE_MODELS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/models")

foreach(test executorch_kernels executorch_models)
  target_link_libraries(lanewise_${test}_test PRIVATE lanewise_executorch_stock GTest::gtest_main)
  get_target_property(sources lanewise_${test}_test SOURCES)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
  add_test(NAME ${test} COMMAND lanewise_${test}_test --gtest_brief=1)
endforeach()
