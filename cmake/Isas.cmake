# The ISAs of this build, and how to compile for each. They are read from the table in bazel/isas.bzl.
#
#   LANEWISE_FULL_ISAS        have every kernel
#   LANEWISE_EXTENSION_ISAS   override a few kernels of the ISA that they build on
#   LANEWISE_CPUS             those of the table below that are the target; in a universal build, one for each slice
#   lanewise_isa_definitions  a target that defines LW_HAVE_<ISA> for each vector ISA among them

include(CheckCXXSourceCompiles)

# An engine rejects a whole module for one instruction that it lacks, so WebAssembly gets only the SIMD that the
# build's own flags allow.
set(lanewise_cpu_tests
  "x86_64: __x86_64__"
  "i386: __i386__"
  "aarch64: __aarch64__"
  "armv7: __arm__ && __linux__ && __ARM_ARCH >= 7 && __ARM_ARCH_PROFILE == 'A' && __ARM_FP"
  "wasm_simd: __wasm_simd128__"
  "wasm_relaxed_simd: __wasm_relaxed_simd__")

list(LENGTH CMAKE_OSX_ARCHITECTURES slice_count)
if(APPLE AND slice_count GREATER 1)
  set(lanewise_is_universal ON)
  list(TRANSFORM CMAKE_OSX_ARCHITECTURES REPLACE "^arm64.*" aarch64 OUTPUT_VARIABLE LANEWISE_CPUS)
  list(TRANSFORM LANEWISE_CPUS REPLACE "^x86_64.*" x86_64)
else()
  set(lanewise_is_universal OFF)
  # Ask the compiler: CMAKE_SYSTEM_PROCESSOR has many spellings, and is wrong under -m32 or CMAKE_OSX_ARCHITECTURES.
  set(LANEWISE_CPUS "")
  foreach(test IN LISTS lanewise_cpu_tests)
    string(REGEX MATCH "^([^:]+): (.+)" test "${test}")
    set(cpu ${CMAKE_MATCH_1})
    string(TOUPPER LANEWISE_TARGETS_${cpu} is_target)
    check_cxx_source_compiles("#if ${CMAKE_MATCH_2}\nint main() {}\n#else\n#error\n#endif" ${is_target})
    if(${is_target})
      list(APPEND LANEWISE_CPUS ${cpu})
    endif()
  endforeach()
endif()

# Sets `result` to the remaining arguments as flags for `cpu` alone. One command compiles every slice of a universal
# build, so there each flag must name its slices.
function(lanewise_flags_for_cpu result cpu)
  set(flags ${ARGN})
  if(lanewise_is_universal)
    set(flags "")
    foreach(slice slice_cpu IN ZIP_LISTS CMAKE_OSX_ARCHITECTURES LANEWISE_CPUS)
      if(slice_cpu STREQUAL cpu)
        list(TRANSFORM ARGN PREPEND "SHELL:-Xarch_${slice} " OUTPUT_VARIABLE slice_flags)
        list(APPEND flags ${slice_flags})
      endif()
    endforeach()
  endif()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

set(LANEWISE_FULL_ISAS scalar)
set(LANEWISE_EXTENSION_ISAS "")
set(lanewise_backend_scalar scalar)
set(lanewise_vector_isas "")
set(lanewise_expected_rows "")
add_library(lanewise_isa_definitions INTERFACE)

# On x86, g++ does not schedule before register allocation, and so would not interleave an unrolled loop's chains.
# It must keep within a block, or it hoists a rare path's work into the usual one.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(lanewise_flags_x86_64 -fschedule-insns -fsched-pressure -fno-sched-interblock)
  if(MINGW) # Windows aligns the stack to 16 bytes, and g++ puts wider registers there as if it were more.
    list(APPEND lanewise_flags_x86_64 -Wa,-muse-unaligned-vector-move)
  endif()
elseif(NOT APPLE)
  # A little Arm core runs instructions in the order that the compiler chose, and a big one reorders them anyway.
  set(lanewise_flags_aarch64 -mtune=cortex-a55)
endif()

# An ISA has the CPU and the flags of its base, which is an ISA or else the CPU itself, and then its own flags.
macro(lanewise_define_isa isa is_full base own_flags)
  list(APPEND lanewise_vector_isas ${isa})
  if(${is_full})
    set(lanewise_backend_${isa} ${isa})
  else()
    set(lanewise_backend_${isa} ${base})
  endif()
  string(TOUPPER LW_HAVE_${isa} is_built)
  list(APPEND lanewise_expected_rows "${isa}, ${is_built}, ${lanewise_backend_${isa}}")
  if(("${base}" IN_LIST LANEWISE_CPUS OR "${base}" IN_LIST LANEWISE_FULL_ISAS)
     AND NOT "${isa}" IN_LIST LANEWISE_OMIT_ISAS)
    if(${is_full})
      list(APPEND LANEWISE_FULL_ISAS ${isa})
    else()
      list(APPEND LANEWISE_EXTENSION_ISAS ${isa})
    endif()
    if("${base}" IN_LIST LANEWISE_CPUS)
      set(lanewise_cpu_${isa} ${base})
    else()
      set(lanewise_cpu_${isa} ${lanewise_cpu_${base}})
    endif()
    set(lanewise_flags_${isa} ${lanewise_flags_${base}} ${own_flags})
    lanewise_flags_for_cpu(definition ${lanewise_cpu_${isa}} -D${is_built})
    target_compile_options(lanewise_isa_definitions INTERFACE ${definition})
  endif()
endmacro()

set(isa_table ${PROJECT_SOURCE_DIR}/bazel/isas.bzl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${isa_table})
set(isa_pattern [["(.+)": struct.full = (.+), base = "(.+)", flags = (.+)]])
file(STRINGS ${isa_table} rows REGEX "${isa_pattern}")
foreach(row IN LISTS rows)
  string(REGEX MATCHALL "-[^\"]+" flags "${row}")
  string(REGEX MATCH "${isa_pattern}" row "${row}")
  lanewise_define_isa(${CMAKE_MATCH_1} ${CMAKE_MATCH_2} ${CMAKE_MATCH_3} "${flags}")
endforeach()

# The code has its own list of the ISAs. One that only the table named would be compiled and never chosen, and one that
# only the code named would never be compiled.
set(isa_list ${PROJECT_SOURCE_DIR}/src/core/base/isa_list.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${isa_list})
file(READ ${isa_list} listed_rows)
string(REGEX MATCHALL "[a-z0-9_]+, LW_HAVE_[A-Z0-9_]+, [a-z0-9_]+" listed_rows "${listed_rows}")
if(NOT listed_rows STREQUAL lanewise_expected_rows)
  list(JOIN lanewise_expected_rows "\n  " expected)
  message(FATAL_ERROR "${isa_list} and ${isa_table} differ. By the second, the first should list:\n  ${expected}")
endif()

# The table's -march would conflict with a parent project's -mcpu. So g++ also gets a CPU that agrees with it, and clang
# just the one feature, which also suits zig. Apple's builds name no CPU.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND lanewise_flags_neonfp16 -mcpu=cortex-a55+norcpc+nodotprod -mtune=generic)
elseif(NOT APPLE)
  set(lanewise_flags_neonfp16 ${lanewise_flags_aarch64} "SHELL:-Xclang -target-feature -Xclang +fullfp16")
endif()

foreach(isa IN LISTS LANEWISE_OMIT_ISAS)
  if(NOT isa IN_LIST lanewise_vector_isas)
    list(JOIN lanewise_vector_isas ", " known)
    message(FATAL_ERROR "LANEWISE_OMIT_ISAS: '${isa}' is not one of ${known}")
  endif()
endforeach()
string(JOIN " " built ${LANEWISE_FULL_ISAS} ${LANEWISE_EXTENSION_ISAS})
message(STATUS "Lanewise: ISAs: ${built}")

# Where every CPU has a vector ISA, the scalar backend runs only when asked for. As a link, -Os comes after -O2.
add_library(lanewise_smallest INTERFACE)
target_compile_options(lanewise_smallest INTERFACE -Os)

# Sets `result` to files that stand for the remaining arguments in the slices for `cpu`, and are empty in the others.
function(lanewise_sources_for_cpu result cpu)
  set(guarded_sources "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    set(guarded ${PROJECT_BINARY_DIR}/${cpu}/${source})
    file(CONFIGURE OUTPUT ${guarded} CONTENT "#ifdef __${cpu}__\n#include \"${source}\"\n#endif\n")
    list(APPEND guarded_sources ${guarded})
  endforeach()
  set(${result} ${guarded_sources} PARENT_SCOPE)
endfunction()

# lanewise_add_isa_sources(<target> ISAS <isa>... SOURCES <file>...)
# Compiles the sources once for each ISA, as the object library <target>_<isa>, and adds the objects to the target.
function(lanewise_add_isa_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ISAS;SOURCES")
  if(NOT arg_SOURCES)
    return()
  endif()
  foreach(isa IN LISTS arg_ISAS)
    set(sources ${arg_SOURCES})
    set(flags "")
    if(NOT isa STREQUAL "scalar")
      lanewise_flags_for_cpu(flags ${lanewise_cpu_${isa}} ${lanewise_flags_${isa}})
      if(lanewise_is_universal)
        lanewise_sources_for_cpu(sources ${lanewise_cpu_${isa}} ${sources})
      endif()
    endif()
    add_library(${target}_${isa} OBJECT ${sources})
    lanewise_use_library_options(${target}_${isa})
    string(TOUPPER LW_TARGET_${isa} definition)
    target_compile_definitions(${target}_${isa} PRIVATE ${definition} LW_ISA=${isa} LW_BACKEND=${lanewise_backend_${isa}})
    target_compile_options(${target}_${isa} PRIVATE ${flags})
    if(isa STREQUAL "scalar" AND LANEWISE_FULL_ISAS MATCHES "neon$|wasmsimd" AND NOT lanewise_is_universal)
      target_link_libraries(${target}_${isa} PRIVATE lanewise_smallest)
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()
