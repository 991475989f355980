// The binary functions, on vectors of any type that they accept. Integers wrap.
#pragma once

#include "src/math/gelu.h"
#include "src/math/gelu_tanh.h"
#include "src/math/silu.h"

namespace lanewise::LW_ISA {

// Subtraction is Add with -alpha, and rsub is ReverseAdd with -alpha.
struct Add {
  template <class V>
  LW_INLINE V operator()(V a, V b, V alpha) const {
    if constexpr (std::is_integral_v<typename V::Element>) {
      return alpha * b + a;
    } else {
      return fma(alpha, b, a);
    }
  }
};

struct ReverseAdd {
  template <class V>
  LW_INLINE V operator()(V a, V b, V alpha) const {
    return Add()(b, a, alpha);
  }
};

struct Sum {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return a + b;
  }
};

struct Difference {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return a - b;
  }
};

struct Multiply {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return a * b;
  }
};

struct Divide {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return a / b;
  }
};

struct Minimum {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return minimum(a, b);
  }
};

struct Maximum {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return maximum(a, b);
  }
};

struct SquaredDifference {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return (a - b) * (a - b);
  }
};

struct Copysign {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return with_sign(abs(a), b);
  }
};

struct Prelu {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return select(a < 0, a * b, a);
  }
};

template <template <Precision> class Activation>
struct Gated {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return Activation<Precision::kSingle>()(a) * b;
  }
};

}  // namespace lanewise::LW_ISA
