// Register types for a vector backend, which first defines kRegisterBytes. They are the compiler's own vector types,
// so arithmetic and bitwise operators need no intrinsics.
#pragma once

#include <utility>

#include "src/core/simd/common.h"

namespace lanewise::LW_ISA::native {

template <class T, size_t kBytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using): g++ drops it from an alias.
};

template <class T>
using Reg = typename VectorOf<T, kRegisterBytes>::Type;
template <class T>
inline constexpr size_t kLanes = kRegisterBytes / sizeof(T);

using Bytes = Reg<uint8_t>;
using Ints = Reg<int32_t>;
using Floats = Reg<float>;
using Doubles = Reg<double>;

// The type in which T's arithmetic wraps.
template <class T>
using Wrapping = Reg<std::make_unsigned_t<T>>;

template <class T, size_t... kLane>
LW_INLINE Reg<T> splat(T value, std::index_sequence<kLane...>) {
  return Reg<T>{(static_cast<void>(kLane), value)...};
}

template <class T>
LW_INLINE Reg<T> splat(T value) {
  return splat(value, std::make_index_sequence<kLanes<T>>());
}

template <class R>
LW_INLINE auto lane(R reg, size_t index) {
  return reg[index];
}

// Lane i is lane Index::of(i) of a and b laid end to end.
template <class Index, class R, size_t... kLane>
LW_INLINE R shuffle(R a, R b, std::index_sequence<kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Index::of(kLane)...);
#else
  return __builtin_shuffle(a, b, Reg<SignedLike<decltype(a[0])>>{Index::of(kLane)...});
#endif
}

template <class Index, class R>
LW_INLINE R shuffle(R a, R b) {
  return shuffle<Index>(a, b, std::make_index_sequence<sizeof(R) / sizeof(a[0])>());
}

// Combines the upper half of the lanes with the lower half until one is left.
template <class R, class Combine>
LW_INLINE auto fold(R reg, Combine combine) {
  using T = std::decay_t<decltype(reg[0])>;
  if constexpr (sizeof(R) == 2 * sizeof(T)) {
    return T{combine(reg, R{reg[1], reg[0]})[0]};  // From a sum of two scalars, g++ would make a slow haddps.
  } else {
    struct Halves {
      typename VectorOf<T, sizeof(R) / 2>::Type low, high;
    };
    const auto halves = bit_cast<Halves>(reg);
    return fold(combine(halves.low, halves.high), combine);
  }
}

}  // namespace lanewise::LW_ISA::native
