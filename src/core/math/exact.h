// The functions that are correctly rounded in F32.
#pragma once

#include "lanewise.h"
#include "src/core/simd/vec.h"

namespace lanewise::LW_ISA {

struct Identity {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return x;
  }
};

struct Abs {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return abs(x);
  }
};

struct Negate {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return flip_sign(x);
  }
};

// Zeros and NaN are their own sign.
struct Sign {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return select(abs(x) > 0, with_sign(V(1), x), x);
  }
};

struct Square {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return x * x;
  }
};

template <Rounding kDirection>
struct RoundToward {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return round<kDirection>(x);
  }
};
using Round = RoundToward<Rounding::kNearestEven>;
using Ceil = RoundToward<Rounding::kUp>;
using Floor = RoundToward<Rounding::kDown>;
using Trunc = RoundToward<Rounding::kTowardZero>;

struct Clamp {
  float low, high;
  LW_INLINE explicit Clamp(const lw_unary_params& params) : low(params.clamp.min), high(params.clamp.max) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    return clamp(x, low, high);
  }
};

struct Relu {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return select(0 >= x, 0, x);
  }
};

struct LeakyRelu {
  float slope;
  LW_INLINE explicit LeakyRelu(const lw_unary_params& params) : slope(params.leaky_relu.negative_slope) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    return select(x < 0, x * slope, x);
  }
};

struct Hardsigmoid {
  float alpha, beta;
  LW_INLINE explicit Hardsigmoid(const lw_unary_params& params)
      : alpha(params.hardsigmoid.alpha), beta(params.hardsigmoid.beta) {}

  template <class V>
  LW_INLINE V operator()(V x) const {
    return at_most(Relu()(fma(x, alpha, beta)), 1);
  }
};

struct Reciprocal {
  template <class V>
  LW_INLINE V operator()(V x) const {
    return 1 / x;
  }
};

}  // namespace lanewise::LW_ISA
