# The lanewise command.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(lanewise_cli ${sources})
set_target_properties(lanewise_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Parses the headers once.
target_link_libraries(lanewise_cli PRIVATE lanewise_io Threads::Threads CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TARGET lanewise::cpuinfo) # Only `lanewise info` uses it, for the CPU's name.
  target_link_libraries(lanewise_cli PRIVATE lanewise::cpuinfo)
  set_source_files_properties(info.cc PROPERTIES COMPILE_DEFINITIONS LANEWISE_NAME_THE_CPU)
endif()
set_target_properties(lanewise_cli PROPERTIES OUTPUT_NAME lanewise RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Parsing arguments and printing JSON gain nothing from the optimiser, which triples their compile time.
set_source_files_properties(main.cc report_json.cc PROPERTIES COMPILE_OPTIONS -O0)
