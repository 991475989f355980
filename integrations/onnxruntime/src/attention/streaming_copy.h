#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace lanewise_ep {

// A memcpy for data that nothing reads soon. On x86 an ordinary store first fetches the line that it overwrites, which
// these do not. Arm's cores notice a run of whole lines by themselves.
inline void streaming_copy(std::byte* to, const std::byte* from, size_t bytes) {
#if defined(__SSE2__)
  constexpr size_t kLine = 64;
  const size_t head = -reinterpret_cast<uintptr_t>(to) % kLine;
  if (bytes >= head + kLine) {
    std::memcpy(to, from, head);
    const size_t end = bytes - (bytes - head) % kLine;
    for (size_t line = head; line < end; line += kLine) {
      for (size_t i = line; i < line + kLine; i += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
      }
    }
    _mm_sfence();  // Other threads must see those stores in order.
    to += end, from += end, bytes -= end;
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace lanewise_ep
