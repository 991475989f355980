# An app as docs/executorch.md describes it, built against an installed Lanewise and the wheel in EXECUTORCH_ROOT.
cmake_minimum_required(VERSION 3.22)
project(app C CXX)

find_package(lanewise REQUIRED)
add_executable(app main.cc)
target_link_directories(app PRIVATE ${EXECUTORCH_ROOT}/lib)
target_link_libraries(app PRIVATE lanewise::executorch
  -Wl,--no-as-needed executorch_kernels_optimized executorch_backend_xnnpack)
