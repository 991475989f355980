// The loop of the binary kernels.
#pragma once

#include "src/kernels/codec.h"

namespace lanewise::LW_ISA {

// T is the type of the output, and unless said otherwise of a and b.
template <class Function, class T, bool kPerRow, class A = T, class B = T>
void binary_kernel(Extent extent, const Source* inputs, Target target, const ZipParams& params) {
  using Lane = typename Codec<T>::Lane;
  const Codec<A> a_codec(params.a);
  const Codec<B> b_codec(params.b);
  const Codec<T> y_codec(params.output);
  const Source a_rows = inputs[0], b_rows = inputs[1];
  const Lane alpha =
      std::is_integral_v<T> ? static_cast<Lane>(params.alpha_integer) : static_cast<Lane>(params.alpha_real);
  const bool may_repeat = target.data != a_rows.data && target.data != b_rows.data;
  for_each_row_step<Lane>(extent.rows, extent.columns, may_repeat, [&](size_t row) LW_INLINE_LAMBDA {
    const A* a = a_rows.row<A>(row);
    const B* b = b_rows.row<B>(row);
    T* y = target.row<T>(row);
    Lane b_value{};
    if constexpr (kPerRow && std::is_same_v<T, Lane>) {
      b_value = read_unaligned<T>(b);
    } else if constexpr (kPerRow) {
      b_value = first_of(b_codec.read(b, Step<1, size_t>{0, 1}));
    }
    return [&, a, b, y, b_value](auto step) LW_INLINE_LAMBDA {
      using V = decltype(a_codec.read(a, step));
      y_codec.write(y, Function()(a_codec.read(a, step), kPerRow ? V(b_value) : b_codec.read(b, step), V(alpha)), step);
    };
  });
}

template <class Function, class T>
inline constexpr ZipKernels kBothForms = {binary_kernel<Function, T, false>, binary_kernel<Function, T, true>};
template <class Function, class T>
inline constexpr ZipKernels kElementwiseOnly = {binary_kernel<Function, T, false>, nullptr};

}  // namespace lanewise::LW_ISA
