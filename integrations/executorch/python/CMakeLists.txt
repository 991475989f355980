# The library of the Python package, which pip builds from here.
cmake_minimum_required(VERSION 3.22)
project(executorch_lanewise LANGUAGES C CXX)

# An sdist carries a copy of the library.
get_filename_component(lanewise_dir ../lanewise ABSOLUTE)
if(NOT EXISTS ${lanewise_dir})
  get_filename_component(lanewise_dir ../../.. ABSOLUTE)
endif()

# pip hides the installed packages from a build through PYTHONPATH, which -E ignores.
if(NOT LANEWISE_EXECUTORCH_ROOT)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -E -c "import importlib.metadata as m; print(m.distribution('executorch').locate_file(''))"
    OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "This package is built against the ExecuTorch that is installed, and there is none. "
                        "Run `pip install executorch` first, as a command of its own. If there is one, your installer "
                        "hides it from the build: give it --no-build-isolation.")
  endif()
  set(LANEWISE_EXECUTORCH_ROOT ${packages}/executorch CACHE PATH "")
endif()

set(BUILD_SHARED_LIBS OFF)
add_subdirectory(${lanewise_dir} lanewise EXCLUDE_FROM_ALL)

file(GLOB runtime ${LANEWISE_EXECUTORCH_ROOT}/lib/libexecutorch${CMAKE_SHARED_LIBRARY_SUFFIX})
if(NOT runtime OR NOT EXISTS ${LANEWISE_EXECUTORCH_ROOT}/version.py)
  message(FATAL_ERROR "${LANEWISE_EXECUTORCH_ROOT} has no shared runtime in lib, as ExecuTorch's own wheels have")
endif()

# The package's library is the ordinary one, with the switch that the command needs.
target_sources(lanewise_executorch PRIVATE ${PROJECT_SOURCE_DIR}/race_switch.cc)
set_target_properties(lanewise_executorch PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS lanewise_executorch LIBRARY DESTINATION executorch_lanewise)

# ExecuTorch's C++ interface changes between versions, so the package checks this one before it loads the library.
file(STRINGS ${LANEWISE_EXECUTORCH_ROOT}/version.py version_line REGEX "^__version__ *=")
string(REGEX REPLACE ".*[\"'](.+)[\"'].*" "\\1" version "${version_line}")
file(WRITE ${PROJECT_BINARY_DIR}/executorch_version.txt ${version})
install(FILES ${PROJECT_BINARY_DIR}/executorch_version.txt DESTINATION executorch_lanewise)
