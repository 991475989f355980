#pragma once

#include "src/core/math/rsqrt.h"

namespace lanewise::LW_ISA {

// Correctly rounded. The hardware's square root is slow, and leaves the multipliers idle, so they compute the last
// register meanwhile: by Newton's method, root + (x - root^2) / (2 root). The bits are the same either way: the sweep
// shows it for F32, and the tests for the 16-bit types, which need one step less.
template <Precision kPrecision>
struct Sqrt {
  template <size_t N>
  LW_INLINE F32<N> operator()(F32<N> x) const {
    if constexpr (N >= 4) {
      const F32<1> last = slice<N - 1, 1>(x);
      if (likely(!any(((abs(last) < kLeastForNewton) & (last != 0)) | (last >= kInfinity)))) {
        return join(sqrt(slice<0, N - 1>(x)), by_newton(last));
      }
    }
    return sqrt(x);
  }

 private:
  // The residual x - root^2 may be as small as 2^-48 x, and must stay normal, to be both exact and fast.
  static constexpr float kLeastForNewton = 0x1p-78f;

  template <class V>
  LW_INLINE static V by_newton(V x) {
    const V inverse = rsqrt_of_normal<Precision::kHalf>(abs(x));
    V root = x * inverse, half_inverse = inverse * 0.5f;
    if constexpr (kPrecision == Precision::kSingle) {
      const V error = fma(-root, half_inverse, 0.5f);
      root = fma(root, error, root);
      half_inverse = fma(half_inverse, error, half_inverse);
    }
    return select(x < 0, __builtin_nanf(""), fma(fma(root, root, -x), -half_inverse, root));
  }
};

}  // namespace lanewise::LW_ISA
