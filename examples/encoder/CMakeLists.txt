find_package(Eigen3 QUIET NO_MODULE)
if(NOT TARGET Eigen3::Eigen)
  message(STATUS "Lanewise: Eigen is not installed, so examples/encoder is not built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lanewise_encoder ${sources})
set_target_properties(lanewise_encoder PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Parses the headers once.
target_link_libraries(lanewise_encoder PRIVATE
  lanewise_io lanewise::pthreadpool Eigen3::Eigen CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(lanewise_encoder PROPERTIES OUTPUT_NAME encoder RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Parsing arguments and JSON gains nothing from the optimiser, which is slow on these headers.
set_source_files_properties(main.cc model.cc PROPERTIES COMPILE_OPTIONS -O0)
