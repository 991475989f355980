// Partial loads and stores of 16 bytes for backends without masks: at most one access each of 8, 4, 2 and 1 bytes.
#pragma once

#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

using Words = VectorOf<uint64_t, 16>::Type;

// bytes is below 16, and a multiple of kGrain.
template <size_t kGrain>
LW_INLINE Words load_pieces(const uint8_t* p, size_t bytes) {
  uint64_t rest = 0;
  if (kGrain < 2 && (bytes & 1)) rest = p[bytes - 1];
  if (kGrain < 4 && (bytes & 2)) rest = rest << 16 | read_unaligned<uint16_t>(p + (bytes & 12));
  if (kGrain < 8 && (bytes & 4)) rest = rest << 32 | read_unaligned<uint32_t>(p + (bytes & 8));
  return (bytes & 8) ? Words{read_unaligned<uint64_t>(p), rest} : Words{rest, 0};
}

template <size_t kGrain>
LW_INLINE void store_pieces(uint8_t* p, Words words, size_t bytes) {
  uint64_t rest = words[0];
  if (bytes & 8) {
    write_unaligned(p, rest);
    rest = words[1];
  }
  if (kGrain < 8 && (bytes & 4)) {
    write_unaligned(p + (bytes & 8), static_cast<uint32_t>(rest));
    rest >>= 32;
  }
  if (kGrain < 4 && (bytes & 2)) {
    write_unaligned(p + (bytes & 12), static_cast<uint16_t>(rest));
    rest >>= 16;
  }
  if (kGrain < 2 && (bytes & 1)) p[bytes - 1] = static_cast<uint8_t>(rest);
}

}  // namespace lanewise::LW_ISA::native
