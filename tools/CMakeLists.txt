add_subdirectory(io)

if(LANEWISE_BUILD_TOOLS AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/sweep/CMakeLists.txt)
  add_subdirectory(sweep)
endif()
