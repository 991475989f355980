# lanewise.wasm, for a page to load: the calls of lanewise.h, with malloc and free for its tensors.
file(CONFIGURE OUTPUT empty.c CONTENT "") # CMake wants a source.
add_executable(lanewise_module ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(lanewise_module PRIVATE -Wl,--whole-archive lanewise -Wl,--no-whole-archive)
target_link_options(lanewise_module PRIVATE
  -mexec-model=reactor LINKER:--export-dynamic,--export=malloc,--export=free,--strip-all)
set_target_properties(lanewise_module PROPERTIES OUTPUT_NAME lanewise SUFFIX .wasm)
