add_subdirectory(io)

if(LANEWISE_BUILD_TOOLS)
  add_subdirectory(cli)
  add_subdirectory(sweep)
endif()
