# Stops unless `root` holds an ExecuTorch that the kernels compile against.

set(oldest_executorch 1.5.1)
set(kernel_headers ${root}/include/executorch/runtime/kernel)
if(NOT EXISTS ${kernel_headers}/operator_registry.h)
  message(FATAL_ERROR "LANEWISE_EXECUTORCH_ROOT is ${root}, which has no include/executorch/runtime/kernel. "
                      "Name the executorch folder of the pip wheel, or the prefix of an install, "
                      "of ExecuTorch ${oldest_executorch} or later.")
endif()

# A wheel's headers do not state their version, so this looks for the newest function that the kernels call.
set(thread_count_lines "")
if(EXISTS ${kernel_headers}/thread_parallel_interface.h)
  file(STRINGS ${kernel_headers}/thread_parallel_interface.h thread_count_lines REGEX "get_thread_count")
endif()
if(NOT thread_count_lines)
  message(FATAL_ERROR "Lanewise needs ExecuTorch ${oldest_executorch} or later. "
                      "The one in ${root} is older: its headers have no get_thread_count.")
endif()
