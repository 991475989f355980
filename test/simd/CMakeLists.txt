# probe.cc is compiled for each ISA exactly as the kernels are; the tests compare what the copies compute.
file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
add_executable(lanewise_simd_test ${tests})
lanewise_add_isa_sources(lanewise_simd_test ISAS ${LANEWISE_FULL_ISAS} ${LANEWISE_EXTENSION_ISAS} SOURCES probe.cc)
target_sources(lanewise_simd_test_scalar PRIVATE ${PROJECT_SOURCE_DIR}/src/core/base/software_fma.cc) # A shared library hides it.
target_link_libraries(lanewise_simd_test
  PRIVATE lanewise_test_support lanewise_isa_definitions lanewise::fp16 GTest::gtest_main)
add_test(NAME simd COMMAND lanewise_simd_test --gtest_brief=1)
