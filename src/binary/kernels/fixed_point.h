// Sums and products of 8-bit codes, in integers. src/binary/fixed_point.h says when they are used.
#pragma once

#include "src/binary/table.h"
#include "src/core/simd/access.h"
#include "src/core/simd/widening.h"

namespace lanewise::LW_ISA {

template <class Code>
void fixed_sum_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand target = operands[0], a_rows = operands[1], b_rows = operands[2];
  const auto sum = params.as<FixedSum>();
  const bool may_repeat = target.data != a_rows.data && target.data != b_rows.data;
  for_each_row_step<int32_t, kShortChainUnroll>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    return [&, y = target.row<Code>(row), a = a_rows.row<Code>(row), b = b_rows.row<Code>(row)](auto step)
               LW_INLINE_LAMBDA {
                 const auto scaled =
                     load_extended(a, step) * sum.a_multiplier + sum.bias + load_extended(b, step) * sum.b_multiplier;
                 store_offset_bytes(y, scaled >> sum.shift, sum.zero_point, step);
               };
  });
}

// y = function(a, b), on whole registers of codes.
template <class Code, class Function>
LW_INLINE void zip_codes(const Tile& tile, const Operand* operands, Function function) {
  const Operand target = operands[0], a_rows = operands[1], b_rows = operands[2];
  const bool may_repeat = target.data != a_rows.data && target.data != b_rows.data;
  for_each_row_step<Code, 2>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    return [&, y = target.row<Code>(row), a = a_rows.row<Code>(row), b = b_rows.row<Code>(row)](auto step)
               LW_INLINE_LAMBDA { store(y, function(load(a, step), load(b, step)), step); };
  });
}

template <class Code>
void digit_sum_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  zip_codes<Code>(tile, operands, [sum = params.as<DigitSum>()](auto a, auto b) LW_INLINE_LAMBDA {
    constexpr Code kFlip = std::is_signed_v<Code> ? 0 : 0x80;
    decltype(widened(a)) total = 0;
    repeat<DigitSum::kDigits>([&](auto digit) LW_INLINE_LAMBDA {
      total = add_wide_products((total >> 8) + sum.biases[digit], as<int8_t>(a ^ kFlip), sum.a_digits[digit]);
      total = add_wide_products(total, as<int8_t>(b ^ kFlip), sum.b_digits[digit]);
    });
    return narrowed<Code, DigitSum::kLastShift>(total);
  });
}

template <class Code>
void fixed_product_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  zip_codes<Code>(tile, operands, [product = params.as<FixedProduct>()](auto a, auto b) LW_INLINE_LAMBDA {
    using Words = decltype(widened(a));
    const auto exact = wide_products(Words(product.a_zero) - widened(a), Words(product.b_zero) - widened(b));
    const Words scaled = narrowed<int16_t>(multiply_fractions(exact, decltype(exact)(product.multiplier)));
    return narrowed<Code>(add_saturated(scaled, Words(product.zero_point)));
  });
}

}  // namespace lanewise::LW_ISA
