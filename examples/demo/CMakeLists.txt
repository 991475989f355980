# What tools/demo runs.
add_executable(lanewise_demo main.cc)
target_link_libraries(lanewise_demo PRIVATE lanewise_io lanewise::pthreadpool)
set_target_properties(lanewise_demo PROPERTIES OUTPUT_NAME demo RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
