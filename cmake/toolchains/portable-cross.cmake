# For a target that Debian has no libraries for. tools/cross-sysroot unpacks FP16's headers and GoogleTest's sources;
# without those, the pinned ones are downloaded.
set(debian_architecture all)
include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
list(APPEND CMAKE_PREFIX_PATH /usr)
if(EXISTS ${CMAKE_FIND_ROOT_PATH}/usr/src/googletest)
  set(FETCHCONTENT_SOURCE_DIR_GTEST ${CMAKE_FIND_ROOT_PATH}/usr/src/googletest CACHE PATH "GoogleTest's sources")
endif()
