add_subdirectory(io)

if(LANEWISE_BUILD_TOOLS)
  add_subdirectory(cli)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/demo ${PROJECT_BINARY_DIR}/examples/demo)
endif()
