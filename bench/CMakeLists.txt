include(xnnpack.cmake)
if(NOT TARGET lanewise_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/test/reference reference)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
if(TARGET lanewise_xnnpack)
  list(TRANSFORM sources REPLACE "^no_peer.cc$" xnnpack/peer.cc)
  list(APPEND sources xnnpack/attention.cc xnnpack/subgraph.cc)
endif()

add_executable(lanewise_bench EXCLUDE_FROM_ALL ${sources})
set_target_properties(lanewise_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0) # Parses the headers once.
set_target_properties(lanewise_bench PROPERTIES ENABLE_EXPORTS ON) # --baseline finds Lanewise's functions by name.
target_link_libraries(lanewise_bench PRIVATE
  lanewise_build_options lanewise::lanewise lanewise_reference lanewise::pthreadpool benchmark::benchmark
  ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:lanewise_xnnpack>)
