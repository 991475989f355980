# WebAssembly with WASI's C library, tested under node. The presets choose the SIMD, in CMAKE_CXX_FLAGS.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(WASI ON)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_CXX_COMPILER_TARGET wasm32-wasi)

# The tests need more than the default stack, though the library does not. Put first, a stack traps if it overflows.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-z,stack-size=1048576,--stack-first")

cmake_path(SET runner NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../tools/run-wasi)
set(CMAKE_CROSSCOMPILING_EMULATOR ${runner})
include(${CMAKE_CURRENT_LIST_DIR}/portable-cross.cmake)
