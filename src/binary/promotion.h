// Which type two operands are combined in, and which casts a binary operator allows.
#pragma once

#include "src/core/base/datatype.h"

namespace lanewise {

inline constexpr TypeSet kOperandTypes = kActivationTypes | kArithmeticIntegers | kComplexes | TypeSet(lw_f64, lw_bool);

// A cast may go up this order, but not down.
enum class Category { kBool, kInteger, kReal, kComplex };

inline Category category_of(lw_datatype type) {
  if (type == lw_bool) return Category::kBool;
  if (kComplexes.has(type)) return Category::kComplex;
  return kIntegers.has(type) ? Category::kInteger : Category::kReal;
}

// As torch.promote_types.
inline lw_datatype promote(lw_datatype a, lw_datatype b) {
  if (kQuantizeds.has(a)) a = lw_f32;
  if (kQuantizeds.has(b)) b = lw_f32;
  if (a == b) return a;
  if (category_of(a) < category_of(b)) return promote(b, a);
  if (a == lw_c64 && b == lw_f64) return lw_c128;
  if (category_of(a) != category_of(b)) return a;
  if (info(a).bits != info(b).bits) return info(a).bits > info(b).bits ? a : b;
  return kIntegers.has(a) ? lw_s16 : lw_f32;  // S8 with U8, or F16 with BF16: neither holds the other.
}

}  // namespace lanewise
