#pragma once

#include "src/core/simd/vec.h"
#include "src/fused/instructions.h"

namespace lanewise::LW_ISA {

template <Ternary kKind, class V>
LW_INLINE V ternary(V a, V b, V c) {
  if constexpr (kKind == Ternary::kFma) return fma(a, b, c);
  if constexpr (kKind == Ternary::kSelect) return select(a != 0, b, c);
  if constexpr (kKind == Ternary::kProductPlus) return a * b + c;
  if constexpr (kKind == Ternary::kMinusProduct) return c - a * b;
  if constexpr (kKind == Ternary::kProductTimes) return a * b * c;
  if constexpr (kKind == Ternary::kSumPlus) return a + b + c;
  if constexpr (kKind == Ternary::kSumTimes) return (a + b) * c;
}

// Calls visit(kind), with each kind as a constant.
template <size_t kIndex = 0, class Visit>
constexpr void for_each_ternary(Visit visit) {
  visit(std::integral_constant<Ternary, static_cast<Ternary>(kIndex)>());
  if constexpr (kIndex + 1 < kTernaryCount) for_each_ternary<kIndex + 1>(visit);
}

}  // namespace lanewise::LW_ISA
