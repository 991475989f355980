// Choosing an ISA, and finding its kernels.
#pragma once

#include <type_traits>

#include "src/kernels/tables.h"

namespace lanewise {

enum class Isa { kScalar, kAvx2, kAvx512, kAvx512Vbmi, kNeon, kNeonFp16 };

// The choice of lw_select_isa, or else the CPU's best.
Isa current_isa();

// A family's full table. Naming only this one leaves the other families out of a static link.
template <class Table>
const Table& kernels_of(Isa isa) {
  switch (isa) {
#ifdef LW_HAVE_AVX2
    case Isa::kAvx2:
      return avx2::kernels<Table>();
#endif
#ifdef LW_HAVE_AVX512
    case Isa::kAvx512:
    case Isa::kAvx512Vbmi:
      return avx512::kernels<Table>();
#endif
#ifdef LW_HAVE_NEON
    case Isa::kNeon:
    case Isa::kNeonFp16:
      return neon::kernels<Table>();
#endif
    default:
      return scalar::kernels<Table>();
  }
}

// The entries that an extension ISA improves on, where the rest are null; for any other ISA, its full table.
template <class Table>
const Table& overrides_of(Isa isa) {
#ifdef LW_HAVE_AVX512VBMI
  if constexpr (std::is_same_v<Table, UnaryKernels>) {
    if (isa == Isa::kAvx512Vbmi) return avx512vbmi::kernels<Table>();
  }
#endif
#ifdef LW_HAVE_NEONFP16
  if (isa == Isa::kNeonFp16) return neonfp16::kernels<Table>();
#endif
  return kernels_of<Table>(isa);
}

// entry(table) of the overrides, or if that is null, of the full table.
template <class Table, class Entry>
auto find_kernel(Isa isa, Entry entry) {
  const auto improved = entry(overrides_of<Table>(isa));
  return improved ? improved : entry(kernels_of<Table>(isa));
}

}  // namespace lanewise
