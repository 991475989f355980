# Cross-compiles for `triple`, against the packages that tools/cross-sysroot unpacked for `debian_architecture`.
# Without those, the pinned dependencies are downloaded and built.
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${triple})
set(CMAKE_LIBRARY_ARCHITECTURE ${triple})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${triple})
include(${CMAKE_CURRENT_LIST_DIR}/sysroot.cmake)
