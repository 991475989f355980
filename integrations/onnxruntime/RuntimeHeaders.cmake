# Sets runtime_headers to the folder of onnxruntime_cxx_api.h: under ONNXRUNTIME_INCLUDE_DIR, or else a pinned download.

set(ONNXRUNTIME_INCLUDE_DIR "" CACHE PATH "The headers of ONNX Runtime 1.24 or later; also an environment variable")
set(include_dir "${ONNXRUNTIME_INCLUDE_DIR}")
if(NOT include_dir)
  set(include_dir "$ENV{ONNXRUNTIME_INCLUDE_DIR}")
endif()

if(NOT include_dir)
  file(STRINGS ${lanewise_dir}/third_party/pins.bzl pin REGEX [["onnxruntime":]])
  string(REGEX MATCH [[\("(.+)", "([0-9a-f]+)"]] pin "${pin}")
  set(repository https://github.com/${CMAKE_MATCH_1}.git)
  set(commit ${CMAKE_MATCH_2})
  message(STATUS "Lanewise: ONNXRUNTIME_INCLUDE_DIR is not set, so the headers are fetched from ${repository}")

  # A clone takes gigabytes, so only one folder of one commit is fetched.
  find_package(Git REQUIRED)
  set(git ${GIT_EXECUTABLE} -C <SOURCE_DIR>)
  include(FetchContent)
  FetchContent_Declare(onnxruntime DOWNLOAD_COMMAND ${git} init --quiet
    COMMAND ${git} sparse-checkout set include/onnxruntime/core/session
    COMMAND ${git} fetch --quiet --depth=1 --filter=blob:none ${repository} ${commit}
    COMMAND ${git} checkout --quiet ${commit})
  FetchContent_MakeAvailable(onnxruntime)
  set(include_dir ${onnxruntime_SOURCE_DIR}/include)
endif()

# Release archives, packages and the source tree each nest the headers differently.
find_path(runtime_headers onnxruntime_cxx_api.h PATHS ${include_dir}
          PATH_SUFFIXES onnxruntime core/session onnxruntime/core/session
          NO_CACHE NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(NOT runtime_headers)
  message(FATAL_ERROR "ONNXRUNTIME_INCLUDE_DIR: there is no onnxruntime_cxx_api.h in ${include_dir}")
endif()
