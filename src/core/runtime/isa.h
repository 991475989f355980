// Choosing an ISA, and finding its kernels.
#pragma once

#include "src/core/base/isa_list.h"

namespace lanewise {

// The choice of lw_select_isa, or else the CPU's best.
Isa current_isa();

// A family's full table, which for an extension is its backend's. Naming only this one table leaves the other
// families out of a static link.
template <class Table>
const Table& kernels_of(Isa isa) {
#define LW_TRY_ISA(id, name, built, backend)              \
  if constexpr (kIsBuilt<Isa::id>) {                      \
    if (isa == Isa::id) return backend::kernels<Table>(); \
  }
  LW_ISAS(LW_TRY_ISA)
#undef LW_TRY_ISA
  __builtin_unreachable();  // current_isa() gives only ISAs that are built.
}

// The ISA's own table, in which an extension leaves null what it does not improve. Without one, the full table.
template <class Table>
const Table& overrides_of(Isa isa) {
#define LW_TRY_ISA(id, name, ...)                              \
  if constexpr (kIsBuilt<Isa::id> && name::kHasTable<Table>) { \
    if (isa == Isa::id) return name::kernels<Table>();         \
  }
  LW_ISAS(LW_TRY_ISA)
#undef LW_TRY_ISA
  return kernels_of<Table>(isa);
}

// entry(table) of the overrides, or if that is null, of the full table.
template <class Table, class Entry>
auto find_kernel(Isa isa, Entry entry) {
  const auto improved = entry(overrides_of<Table>(isa));
  return improved ? improved : entry(kernels_of<Table>(isa));
}

}  // namespace lanewise
