# The ISAs of this build, and how to compile for each.
#
#   LANEWISE_FULL_ISAS        have every kernel
#   LANEWISE_EXTENSION_ISAS   override a few kernels of the ISA that they build on
#   lanewise_isa_definitions  a target that defines LW_HAVE_<ISA> for each vector ISA among them

include(CheckCXXSymbolExists)

# Ask the compiler: CMAKE_SYSTEM_PROCESSOR has many spellings, and is wrong under -m32 or CMAKE_OSX_ARCHITECTURES.
check_cxx_symbol_exists(__x86_64__ "" LANEWISE_TARGETS_X86_64)
check_cxx_symbol_exists(__aarch64__ "" LANEWISE_TARGETS_AARCH64)

set(LANEWISE_FULL_ISAS scalar)
set(LANEWISE_EXTENSION_ISAS "")
set(lanewise_flags_scalar "")
set(lanewise_vector_isas "")
add_library(lanewise_isa_definitions INTERFACE)

# `kind` is FULL or EXTENSION. The ISA's flags are those of `base`, then the remaining arguments.
macro(lanewise_define_isa isa kind architecture base)
  list(APPEND lanewise_vector_isas ${isa})
  if(LANEWISE_TARGETS_${architecture} AND "${base}" IN_LIST LANEWISE_FULL_ISAS
     AND NOT "${isa}" IN_LIST LANEWISE_OMIT_ISAS)
    list(APPEND LANEWISE_${kind}_ISAS ${isa})
    set(lanewise_flags_${isa} ${lanewise_flags_${base}} ${ARGN})
    string(TOUPPER LW_HAVE_${isa} definition)
    target_compile_definitions(lanewise_isa_definitions INTERFACE ${definition})
  endif()
endmacro()

# On x86, g++ does not schedule before register allocation, and so would not interleave an unrolled loop's chains.
# It must keep within a block, or it hoists a rare path's work into the usual one.
set(interleave -fschedule-insns -fsched-pressure -fno-sched-interblock)
list(TRANSFORM interleave REPLACE ".+" "$<$<CXX_COMPILER_ID:GNU>:\\0>")

lanewise_define_isa(avx2 FULL X86_64 scalar -mavx2 -mfma -mf16c ${interleave})
lanewise_define_isa(avx512 FULL X86_64 avx2 -mavx512f -mavx512bw -mavx512dq -mavx512vl)
lanewise_define_isa(avx512vbmi EXTENSION X86_64 avx512 -mavx512vbmi)
lanewise_define_isa(neon FULL AARCH64 scalar)
lanewise_define_isa(neonfp16 EXTENSION AARCH64 neon -march=armv8.2-a+fp16)

foreach(isa IN LISTS LANEWISE_OMIT_ISAS)
  if(NOT isa IN_LIST lanewise_vector_isas)
    list(JOIN lanewise_vector_isas ", " known)
    message(FATAL_ERROR "LANEWISE_OMIT_ISAS: '${isa}' is not one of ${known}")
  endif()
endforeach()
string(JOIN " " built ${LANEWISE_FULL_ISAS} ${LANEWISE_EXTENSION_ISAS})
message(STATUS "Lanewise: ISAs: ${built}")

# Every AArch64 CPU has NEON, so there the scalar backend runs only when asked for. As a link, -Os comes after -O2.
# Its kernels throw nothing and call no user's code, so they can do without unwind tables.
add_library(lanewise_smallest INTERFACE)
target_compile_options(lanewise_smallest INTERFACE -Os -fno-unwind-tables -fno-asynchronous-unwind-tables)

# lanewise_add_isa_sources(<target> ISAS <isa>... SOURCES <file>...)
# Compiles the sources once for each ISA, as the object library <target>_<isa>, and adds the objects to the target.
function(lanewise_add_isa_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ISAS;SOURCES")
  if(NOT arg_SOURCES)
    return()
  endif()
  foreach(isa IN LISTS arg_ISAS)
    add_library(${target}_${isa} OBJECT ${arg_SOURCES})
    lanewise_use_library_options(${target}_${isa})
    string(TOUPPER LW_TARGET_${isa} definition)
    target_compile_definitions(${target}_${isa} PRIVATE ${definition})
    target_compile_options(${target}_${isa} PRIVATE ${lanewise_flags_${isa}})
    if(isa STREQUAL "scalar" AND "neon" IN_LIST LANEWISE_FULL_ISAS)
      target_link_libraries(${target}_${isa} PRIVATE lanewise_smallest)
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()
