// What AVX2 and AVX-512 build alike from their own instructions.
#pragma once

#include "src/core/simd/clamp.h"
#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

inline constexpr bool kComparesUnordered = true;

template <class R>
LW_INLINE auto either_is_nan(R a, R b) {
  return compare<_CMP_UNORD_Q>(a, b);
}

// to_int gives INT32_MIN for NaN and for whatever does not fit.
inline constexpr bool kToIntSaturates = false;

inline constexpr bool kSubnormalsAreSlow = true;

inline constexpr bool kHasStreams = true;
LW_INLINE void finish_streams() { _mm_sfence(); }

class NibbleTable {
 public:
  LW_INLINE explicit NibbleTable(const uint8_t* entries) : entries_(repeat_16_bytes(entries)) {}
  LW_INLINE Bytes operator()(Bytes index) const { return shuffle_bytes(entries_, index); }

 private:
  Bytes entries_;
};

// A byte shuffle looks in 16 entries, and gives zero for a negative index. Index 16 * k + j, less 16 at each step,
// hits entry j of slices 0 to k and then goes negative, so each slice holds the XOR of two neighbouring ones. The two
// halves of the table share the indices.
class ShuffledByteTable {
 public:
  LW_INLINE explicit ShuffledByteTable(const uint8_t* entries) {
    for (size_t k = 0; k < 16; ++k) {
      slices_[k] = repeat_16_bytes(entries + 16 * k);
      if (k % 8 != 0) slices_[k] ^= repeat_16_bytes(entries + 16 * (k - 1));
    }
  }

  LW_INLINE Bytes operator()(Bytes index) const {
    Bytes step = index & 0x7F;
    Bytes low = shuffle_bytes(slices_[0], step);
    Bytes high = shuffle_bytes(slices_[8], step);
#pragma GCC unroll 7
    for (size_t k = 1; k < 8; ++k) {
      step -= 16;
      low ^= shuffle_bytes(slices_[k], step);
      high ^= shuffle_bytes(slices_[8 + k], step);
    }
    return select_by_top_bit(index, high, low);
  }

 private:
  Bytes slices_[16];
};

}  // namespace lanewise::LW_ISA::native
