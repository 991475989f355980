# Tensor files, for the command, the examples and the tests.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(lanewise_io STATIC ${sources})
target_compile_definitions(lanewise_io PRIVATE _FILE_OFFSET_BITS=64)
target_link_libraries(lanewise_io PUBLIC lanewise::lanewise lanewise_build_options
                      PRIVATE nlohmann_json::nlohmann_json)
