lanewise_require(CLI11 CLI11::CLI11)

add_executable(lanewise_executorch_race_kernels race_kernels.cc)
target_link_libraries(lanewise_executorch_race_kernels
  PRIVATE lanewise_executorch_objects lanewise_executorch_cases lanewise_executorch_stock CLI11::CLI11)
# Its own loop is inside the timings, which go down to nanoseconds.
set_source_files_properties(race_kernels.cc PROPERTIES COMPILE_OPTIONS -O1)

add_executable(lanewise_executorch_race_on_device race_on_device.cc)
target_link_libraries(lanewise_executorch_race_on_device
  PRIVATE lanewise::executorch lanewise_executorch_stock CLI11::CLI11 lanewise_executorch_unoptimized)
