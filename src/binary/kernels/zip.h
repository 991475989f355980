// The loop of the binary kernels.
#pragma once

#include "src/binary/table.h"
#include "src/core/loops/codec.h"
#include "src/core/math/arithmetic.h"

namespace lanewise::LW_ISA {

// y = function(a, b), where with kPerRow b holds one value for each row.
template <class Function, bool kPerRow, class A, class B = A, class Y = A>
void binary_kernel(const Tile& tile, const Operand* operands, const Params& params) {
  using Lane = typename Codec<A>::Lane;
  const auto given = params.as<BinaryParams>();
  const Codec<Y> y_codec(given.formats[0]);
  const Codec<A> a_codec(given.formats[1]);
  const Codec<B> b_codec(given.formats[2]);
  const Operand target = operands[0], a_rows = operands[1], b_rows = operands[2];
  const Lane alpha = std::is_integral_v<Lane> ? static_cast<Lane>(given.integer_alpha) : static_cast<Lane>(given.alpha);
  const bool may_repeat = target.data != a_rows.data && target.data != b_rows.data;
  for_each_row_step<Lane>(tile.rows, tile.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    const A* a = a_rows.row<A>(row);
    const B* b = b_rows.row<B>(row);
    Y* y = target.row<Y>(row);
    Lane b_value{};
    if constexpr (kPerRow && std::is_same_v<B, Lane>) {
      b_value = read_unaligned<B>(b);
    } else if constexpr (kPerRow) {
      b_value = first_of(b_codec.read(b, Step<1, size_t>{0, 1}));
    }
    return [&, a, b, y, b_value](auto step) LW_INLINE_LAMBDA {
      using V = decltype(a_codec.read(a, step));
      y_codec.write(y, Function()(a_codec.read(a, step), kPerRow ? V(b_value) : b_codec.read(b, step), V(alpha)), step);
    };
  });
}

template <Kernel kKernel>
void with_inputs_swapped(const Tile& tile, const Operand* operands, const Params& params) {
  const Operand swapped[] = {operands[0], operands[2], operands[1]};
  auto turned = params.as<BinaryParams>();
  // The imaginary part of alpha shares its bytes with the output's format, which stays in place.
  const Quantization first = turned.formats[1];
  turned.formats[1] = turned.formats[2];
  turned.formats[2] = first;
  kKernel(tile, swapped, turned);
}

// A function and its mirror image share their code: each serves the other with its inputs swapped.
template <class Function, class T, class Y = T>
constexpr Kernel elementwise_form() {
  if constexpr (kIsMirrored<Function>) {
    return with_inputs_swapped<binary_kernel<Mirror<Function>, false, T, T, Y>>;
  } else {
    return binary_kernel<Function, false, T, T, Y>;
  }
}

template <class Function, class T, class Y = T>
inline constexpr Forms kElementwiseOnly = {elementwise_form<Function, T, Y>(), nullptr, nullptr};

template <class Function, class T, class Y = T>
inline constexpr Forms kEveryForm = {elementwise_form<Function, T, Y>(),
                                     with_inputs_swapped<binary_kernel<Mirror<Function>, true, T, T, Y>>,
                                     binary_kernel<Function, true, T, T, Y>};

}  // namespace lanewise::LW_ISA
