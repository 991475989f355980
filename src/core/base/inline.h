// Helpers that baseline and ISA code share.
//
// A shared function that is not inlined may be emitted with AVX-512 instructions and then picked by the linker for
// everyone. So shared code is LW_INLINE, and kernels use these in place of the standard library's.
#pragma once

#include <cstddef>
#include <cstring>

#define LW_INLINE [[gnu::always_inline]] inline
#define LW_INLINE_LAMBDA __attribute__((always_inline))

// A product that the compiler fused with a sum would change results. clang-cl ignores the flag that forbids it.
#if defined(__clang__) && defined(_MSC_VER)
#pragma clang fp contract(off)
#endif

// For a loop that is already as wide as it should be.
#ifdef __clang__
#define LW_KEEP_LOOP _Pragma("clang loop vectorize(disable) interleave(disable)")
#else
#define LW_KEEP_LOOP
#endif

namespace lanewise {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Lanewise needs a little-endian CPU");

template <class To, class From>
LW_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

// The T at any address.
template <class T>
LW_INLINE T read_unaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(value));  // NOLINT(bugprone-sizeof-*,bugprone-multi-level-*): T may be a pointer.
  return value;
}

template <class T>
LW_INLINE void write_unaligned(void* address, const T& value) {
  std::memcpy(address, &value, sizeof(value));
}

template <class T>
LW_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
LW_INLINE constexpr T larger(T a, T b) {
  return b > a ? b : a;
}

// |value|, also of the most negative one.
LW_INLINE constexpr size_t magnitude(ptrdiff_t value) {
  return value < 0 ? 0 - static_cast<size_t>(value) : static_cast<size_t>(value);
}

LW_INLINE constexpr size_t divide_round_up(size_t n, size_t divisor) {
  return n / divisor + (n % divisor != 0 ? 1 : 0);
}

LW_INLINE constexpr size_t round_up(size_t n, size_t multiple) { return divide_round_up(n, multiple) * multiple; }

LW_INLINE constexpr bool likely(bool condition) { return __builtin_expect(static_cast<long>(condition), 1) != 0; }
LW_INLINE constexpr bool unlikely(bool condition) { return __builtin_expect(static_cast<long>(condition), 0) != 0; }

inline constexpr float kInfinity = __builtin_inff();

}  // namespace lanewise
