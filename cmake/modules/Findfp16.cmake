# Defines fp16::fp16. FP16 is header-only and installs no CMake package of its own.

find_path(fp16_INCLUDE_DIR fp16.h)
mark_as_advanced(fp16_INCLUDE_DIR)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(fp16 REQUIRED_VARS fp16_INCLUDE_DIR)

if(fp16_FOUND AND NOT TARGET fp16::fp16)
  add_library(fp16::fp16 INTERFACE IMPORTED)
  target_include_directories(fp16::fp16 INTERFACE "${fp16_INCLUDE_DIR}")
endif()
