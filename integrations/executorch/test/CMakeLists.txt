lanewise_require(GTest GTest::gtest_main INSTALL_GTEST)

add_executable(lanewise_executorch_kernels_test
  attention_test.cc kernels_test.cc fallback_test.cc values_test.cc ${PROJECT_SOURCE_DIR}/test/allocation/heap.cc)
target_link_libraries(lanewise_executorch_kernels_test PRIVATE lanewise_executorch_objects lanewise_executorch_cases)

add_executable(lanewise_executorch_models_test decoder_test.cc models_test.cc)
target_link_libraries(lanewise_executorch_models_test PRIVATE lanewise::executorch)
target_compile_definitions(lanewise_executorch_models_test
  PRIVATE LANEWISE_MODELS_PATH="${CMAKE_CURRENT_SOURCE_DIR}/models")

foreach(test executorch_kernels executorch_models)
  target_link_libraries(lanewise_${test}_test
    PRIVATE lanewise_executorch_stock GTest::gtest_main lanewise_executorch_unoptimized)
  foreach(shard 0 1) # Halves, which ctest runs side by side.
    add_test(NAME ${test}_${shard} COMMAND lanewise_${test}_test --gtest_brief=1)
    set_tests_properties(${test}_${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${shard}")
  endforeach()
endforeach()
set_target_properties(lanewise_executorch_kernels_test lanewise_executorch_models_test PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${PROJECT_SOURCE_DIR}/test/allocation/heap.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The headers of ExecuTorch 1.5.0 and older, as far as configure looks at them.
set(old_root ${CMAKE_CURRENT_BINARY_DIR}/old_executorch)
foreach(header operator_registry.h thread_parallel_interface.h)
  file(WRITE ${old_root}/include/executorch/runtime/kernel/${header} "int64_t get_thread_num();\n")
endforeach()
add_test(NAME executorch_too_old
  COMMAND ${CMAKE_COMMAND} -Droot=${old_root} -P ${CMAKE_CURRENT_SOURCE_DIR}/../check_root.cmake)
set_tests_properties(executorch_too_old PROPERTIES PASS_REGULAR_EXPRESSION "needs ExecuTorch 1\\.5\\.1 or later")

if(TARGET lanewise_executorch_autoregister)
  add_subdirectory(autoregister)
endif()
