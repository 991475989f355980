# Tensor files, for the command, the examples and the tests.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(lanewise_io STATIC ${sources})
set_target_properties(lanewise_io PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Parses the headers once.
set_source_files_properties(safetensors.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # Its private names are npy.cc's too.
target_compile_definitions(lanewise_io PRIVATE _FILE_OFFSET_BITS=64)
target_link_libraries(lanewise_io PUBLIC lanewise::lanewise lanewise_build_options
                      PRIVATE nlohmann_json::nlohmann_json)
