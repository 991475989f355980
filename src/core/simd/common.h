// Vocabulary that all backends share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "src/core/base/elements.h"
#include "src/core/base/inline.h"

namespace lanewise {

// Loads and stores take a count: Full for every lane, or a size_t for the first few. No other byte is touched, and
// the other lanes load as zero.
struct Full {};

template <class Count>
inline constexpr bool kIsFull = std::is_same_v<Count, Full>;

enum class Rounding { kNearestEven, kDown, kUp, kTowardZero };  // In the order of x86's immediates.

// The signed integer with T's size.
template <class T>
using SignedLike = std::conditional_t<
    sizeof(T) == 8, int64_t,
    std::conditional_t<sizeof(T) == 4, int32_t, std::conditional_t<sizeof(T) == 2, int16_t, int8_t>>>;

template <class T>
inline constexpr T kLowest = std::is_signed_v<T> ? T(T{1} << (8 * sizeof(T) - 1)) : T{0};
template <class T>
inline constexpr T kHighest = T(~kLowest<T>);

}  // namespace lanewise

namespace lanewise::LW_ISA::native {

// For a shuffle of two registers of kCount lanes: the lanes of their lower or upper halves, in turn.
template <size_t kCount, size_t kHalf>
struct Interleaved {
  static constexpr size_t of(size_t lane) { return kHalf * kCount / 2 + lane / 2 + lane % 2 * kCount; }
};

}  // namespace lanewise::LW_ISA::native
