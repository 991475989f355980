// The binary functions, on vectors of any type that they accept. Integers wrap.
#pragma once

#include "src/core/math/gelu.h"
#include "src/core/math/gelu_tanh.h"
#include "src/core/math/pow.h"
#include "src/core/math/silu.h"

namespace lanewise::LW_ISA {

// The function with its arguments exchanged.
template <class Function>
struct Mirrored {
  template <class V>
  LW_INLINE auto operator()(V a, V b, V alpha) const {
    return Function()(b, a, alpha);
  }
};

// A base for the functions that are their own mirror image, and so need no kernels for it.
struct Commutative {};

template <class Function>
struct MirrorOf {
  using Type = std::conditional_t<std::is_base_of_v<Commutative, Function>, Function, Mirrored<Function>>;
};
template <class Function>
struct MirrorOf<Mirrored<Function>> {
  using Type = Function;
};
template <class Function>
using Mirror = typename MirrorOf<Function>::Type;

template <class Function>
inline constexpr bool kIsMirrored = false;
template <class Function>
inline constexpr bool kIsMirrored<Mirrored<Function>> = true;

// Subtraction is Add with -alpha, and rsub is its mirror image.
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

struct Sum : Commutative {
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

struct Multiply : Commutative {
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

struct Minimum : Commutative {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return minimum(a, b);
  }
};

struct Maximum : Commutative {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return maximum(a, b);
  }
};

struct SquaredDifference : Commutative {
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

struct Power {
  template <class V>
  LW_INLINE V operator()(V a, V b, V) const {
    return Pow()(a, b);
  }
};

// A function that gives 1 or 0: in signed lanes of the arguments' size for vectors, and as a bool for plain numbers.
template <class Derived>
struct Test {  // NOLINT(bugprone-crtp-constructor-accessibility): it has no state to misuse.
  template <class V>
  LW_INLINE auto operator()(V a, V b, V) const {
    if constexpr (std::is_arithmetic_v<V>) {
      return Derived::holds(a, b);
    } else {
      return truths([](auto x, auto y) LW_INLINE_LAMBDA { return Derived::holds(x, y); }, a, b);
    }
  }
};

struct Equal : Test<Equal>, Commutative {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return a == b;
  }
};

struct NotEqual : Test<NotEqual>, Commutative {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return a != b;
  }
};

struct Less : Test<Less> {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return a < b;
  }
};

struct LessEqual : Test<LessEqual> {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return a <= b;
  }
};

struct LogicalAnd : Test<LogicalAnd>, Commutative {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return (a != T{}) & (b != T{});
  }
};

struct LogicalOr : Test<LogicalOr>, Commutative {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return (a != T{}) | (b != T{});
  }
};

struct LogicalXor : Test<LogicalXor>, Commutative {
  template <class T>
  LW_INLINE static auto holds(T a, T b) {
    return (a != T{}) ^ (b != T{});
  }
};

}  // namespace lanewise::LW_ISA
