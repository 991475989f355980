// The one list of ISAs. Their enumerators, names, namespaces and dispatch follow from it; tests, tools and benchmarks
// learn them from lw_available_isa.
//
// A new ISA needs a line here, its compiler flags in bazel/isas.bzl (which CMake reads too), and its check of the CPU
// in src/core/runtime/cpu.cc. The build fails if the two lists of ISAs differ.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

// X(enumerator, name and namespace, macro that the build defines as 1 if it compiles the ISA, backend)
//
// A full ISA is its own backend in src/core/simd/, and has every table of kernels. An extension adds a few instructions
// to another ISA's backend. It has only the tables that it improves, and in them only those entries.
//
// The order is that of preference: of the ISAs that a CPU can run, the last is chosen.
#define LW_ISAS(X)                                       \
  X(kScalar, scalar, 1, scalar)                          \
  X(kAvx2, avx2, LW_HAVE_AVX2, avx2)                     \
  X(kAvx512, avx512, LW_HAVE_AVX512, avx512)             \
  X(kAvx512Vbmi, avx512vbmi, LW_HAVE_AVX512VBMI, avx512) \
  X(kNeon, neon, LW_HAVE_NEON, neon)                     \
  X(kNeonFp16, neonfp16, LW_HAVE_NEONFP16, neon)         \
  X(kVfpv4, vfpv4, LW_HAVE_VFPV4, vfpv4)                 \
  X(kNeonV7, neonv7, LW_HAVE_NEONV7, neonv7)             \
  X(kWasmSimd, wasmsimd, LW_HAVE_WASMSIMD, wasmsimd)     \
  X(kWasmRelaxed, wasmrelaxed, LW_HAVE_WASMRELAXED, wasmrelaxed)

namespace lanewise {

#define LW_ENUMERATE(id, ...) id,
enum class Isa { LW_ISAS(LW_ENUMERATE) };
#undef LW_ENUMERATE

struct IsaInfo {
  const char* name;
  bool is_built;
};

// A macro that the build has defined expands to 1, and one that it has not stays its own name.
#define LW_IS_ONE(expansion) (#expansion[0] == '1')
#define LW_DESCRIBE(id, name, built, ...) {#name, LW_IS_ONE(built)},
inline constexpr IsaInfo kIsas[] = {LW_ISAS(LW_DESCRIBE)};
#undef LW_DESCRIBE
#undef LW_IS_ONE

inline constexpr size_t kIsaCount = sizeof(kIsas) / sizeof(kIsas[0]);

template <Isa kIsa>
inline constexpr bool kIsBuilt = kIsas[static_cast<size_t>(kIsa)].is_built;

// A family's table.h sets this for each extension that improves some of its kernels.
template <class Table, Isa kExtension>
inline constexpr bool kIsImprovedBy = false;

// The files in the kernels/ folders specialise kernels<Table>() in the namespace of the ISA that they are compiled for.
// That does not compile for an extension that the table does not name, since dispatch would never find it.
#define LW_DECLARE(id, name, built, backend)                                                              \
  namespace name {                                                                                        \
  template <class Table>                                                                                  \
  inline constexpr bool kHasTable = std::string_view(#name) == #backend || kIsImprovedBy<Table, Isa::id>; \
  template <class Table, class = std::enable_if_t<kHasTable<Table>>>                                      \
  const Table& kernels();                                                                                 \
  }
LW_ISAS(LW_DECLARE)
#undef LW_DECLARE

}  // namespace lanewise
