# Debian has no NDK. This takes the place of its toolchain file, and builds for Linux on the ABI's CPU. So it exercises
# the presets, the packing and the linker's flags for Android, but neither Android's headers nor its C library.
set(ANDROID TRUE)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ANDROID_ABI)
set(toolchain_of_arm64-v8a aarch64-clang)
set(toolchain_of_armeabi-v7a armhf-gcc)
include(${CMAKE_CURRENT_LIST_DIR}/../../../../cmake/toolchains/${toolchain_of_${ANDROID_ABI}}.cmake)
set(LANEWISE_WERROR ON CACHE BOOL "")
