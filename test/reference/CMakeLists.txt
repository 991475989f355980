# What the operators should compute, with no test framework, for the tests, the sweep tool and the benchmarks.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(lanewise_reference STATIC ${sources})
target_link_libraries(lanewise_reference PUBLIC lanewise_build_options lanewise::lanewise $<$<BOOL:${MINGW}>:quadmath>)
set_target_properties(lanewise_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
