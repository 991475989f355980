# For every target of this project: the language, the warnings, and includes from the repository's root.
add_library(lanewise_build_options INTERFACE)
target_compile_features(lanewise_build_options INTERFACE cxx_std_17)
target_include_directories(lanewise_build_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(lanewise_build_options INTERFACE
  -Wall -Wextra -Wshadow $<$<BOOL:${LANEWISE_WERROR}>:-Werror> $<$<CONFIG:Release>:-O2>
  $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi> # Notes on ABI changes in long-gone versions of g++.
  # Results must not depend on a parent's flags, or on which products the compiler chooses to fuse.
  -fno-fast-math -ffp-contract=off)
if("i386" IN_LIST LANEWISE_CPUS)
  # The default there is the x87 unit, which keeps more digits than a float has, and so rounds differently.
  target_compile_options(lanewise_build_options INTERFACE -msse2 -mfpmath=sse)
endif()
if(ANDROID)
  # A device with pages of 16 KB loads only libraries that are aligned to them, which NDKs before r28 do not see to.
  target_link_options(lanewise_build_options INTERFACE LINKER:-z,max-page-size=16384,-z,common-page-size=16384)
endif()

# For src/core/base/trimming.h. An empty list stands for everything.
add_library(lanewise_trimming INTERFACE)
if(LANEWISE_ONLY_OPERATORS)
  list(JOIN LANEWISE_ONLY_OPERATORS "," operators)
  target_compile_definitions(lanewise_trimming INTERFACE LANEWISE_ONLY_OPERATORS=${operators})
endif()
if(LANEWISE_ONLY_TYPES)
  list(JOIN LANEWISE_ONLY_TYPES ",lw_" types)
  target_compile_definitions(lanewise_trimming INTERFACE LANEWISE_ONLY_TYPES=lw_${types})
endif()

# Compiles `target` as part of the library. The kernels are unrolled by hand, so -O3 and more unrolling only add size.
function(lanewise_use_library_options target)
  target_compile_options(${target} PRIVATE
    -O2 -fno-fast-math -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti -fno-threadsafe-statics
    -fno-unroll-loops
    -ffunction-sections -fdata-sections ${LANEWISE_EXTRA_OPTIONS})
  target_link_libraries(${target} PRIVATE
    $<BUILD_INTERFACE:lanewise_build_options> $<BUILD_INTERFACE:lanewise_isa_definitions>
    $<BUILD_INTERFACE:lanewise_trimming> $<BUILD_INTERFACE:lanewise::fp16>)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(NOT WASI) # There it would make a module that expects a dynamic loader.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endfunction()
