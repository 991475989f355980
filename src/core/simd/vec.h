// Vec<T, N>: N registers of T, and the operations on them. Kernels and math see the backend only through this layer.
//
// Each operation is issued for all N registers before the next one, so N independent chains are interleaved whatever
// the compiler's scheduler does, and a rare case costs one branch for all of them. N changes no result.
//
// Every backend gives the scalar backend's bits, NaN payloads aside, except where a comment says otherwise.
#pragma once

#include <utility>

#include "src/core/simd/target.h"

namespace lanewise::LW_ISA {

// A backend has overloads of these only where the compiler's operators would not do.
namespace native {
template <class R>
LW_INLINE R add(R a, R b) {
  return a + b;
}
template <class R>
LW_INLINE R subtract(R a, R b) {
  return a - b;
}
template <class R>
LW_INLINE R multiply(R a, R b) {
  return a * b;
}

template <class R>
LW_INLINE void store_in_order(uint8_t* p, R reg) {
  write_unaligned(p, reg);
}

// Only NEON has these, and only there are they called.
template <class T, size_t kPart, class R>
Reg<int32_t> extend_part(R);
template <size_t kLane, class R>
R fma_by_lane(R, Reg<float>, R);
template <size_t kHalf, class R>
Reg<float> halves_to_floats(R);
template <class R>
Reg<uint16_t> floats_to_halves(R, R);
template <class R>
R absolute(R);
template <class R>
R copy_sign(R, R);
template <class R>
R leftover();
}  // namespace native

using native::kLanes;
using native::kRegisterCount;
using native::kUnroll;
inline constexpr bool kIsVector = kLanes<float> > 1;

#ifdef __ARM_NEON
inline constexpr bool kIsNeon = kIsVector;
#else
inline constexpr bool kIsNeon = false;
#endif
inline constexpr bool kIsNeon64 = kIsNeon && sizeof(void*) == 8;

// For a kernel that is one short chain from load to store. A little Arm core runs in order, and waits for each link
// unless it has a second chain at hand; AArch64 has the registers for that.
inline constexpr size_t kShortChainUnroll = kIsNeon64 ? 2 * kUnroll : kUnroll;

// Intel's CPUs run microcode, for a hundred cycles or more, where a product has a subnormal operand or result.
using native::kSubnormalsAreSlow;

namespace detail {

template <size_t kIndex, class Op, class... Vecs>
LW_INLINE auto apply_at(Op op, const Vecs&... vecs) {
  return op(vecs.regs[kIndex]...);
}

template <class Result, size_t... kIndex, class Op, class... Vecs>
LW_INLINE Result apply_all(std::index_sequence<kIndex...>, Op op, const Vecs&... vecs) {
  Result result;
  ((result.regs[kIndex] = apply_at<kIndex>(op, vecs...)), ...);
  return result;
}

template <size_t... kIndex, class Body>
LW_INLINE void call_each(std::index_sequence<kIndex...>, [[maybe_unused]] Body body) {
  (body(std::integral_constant<size_t, kIndex>()), ...);
}

}  // namespace detail

// body(0), ..., body(N - 1), each index a constant.
template <size_t N, class Body>
LW_INLINE void repeat(Body body) {
  detail::call_each(std::make_index_sequence<N>(), body);
}

// The Result whose i-th register is op of the arguments' i-th registers.
template <class Result, class Op, class... Vecs>
LW_INLINE Result each(Op op, const Vecs&... vecs) {
  return detail::apply_all<Result>(std::make_index_sequence<Result::kRegisters>(), op, vecs...);
}

// A backend function as an argument for each().
#define LW_NATIVE(function) [](auto... operands) LW_INLINE_LAMBDA { return native::function(operands...); }

template <class T, size_t N>
struct Vec;

template <class T, size_t N>
struct Mask {
  using Reg = native::MaskReg<T>;
  static constexpr size_t kRegisters = N;

  Reg regs[N];

  LW_INLINE friend Mask operator|(Mask a, Mask b) {
    return each<Mask>([](Reg x, Reg y) { return Reg(x | y); }, a, b);
  }
  LW_INLINE friend Mask operator&(Mask a, Mask b) {
    return each<Mask>([](Reg x, Reg y) { return Reg(x & y); }, a, b);
  }

  LW_INLINE friend Vec<T, N> select(Mask mask, Vec<T, N> if_true, Vec<T, N> if_false) {
    return each<Vec<T, N>>(LW_NATIVE(select), mask, if_true, if_false);
  }

  LW_INLINE friend bool any(Mask mask) {
    Reg all = mask.regs[0];
    repeat<N - 1>([&](auto i) LW_INLINE_LAMBDA { all |= mask.regs[i + 1]; });
    return native::any(all);
  }
};

// The operations are friends so that a plain number converts to a vector wherever one is an argument.
template <class T, size_t N>
struct Vec {
  using Element = T;
  using Reg = native::Reg<T>;
  using Condition = Mask<T, N>;
  static constexpr size_t kRegisters = N;
  static constexpr size_t kSize = N * kLanes<T>;

  Reg regs[N];

  Vec() = default;
  LW_INLINE Vec(T value) {
    repeat<N>([&](auto i) LW_INLINE_LAMBDA { regs[i] = native::splat(value); });
  }

  // Integer arithmetic wraps.
  LW_INLINE friend Vec operator+(Vec a, Vec b) { return wrapping(LW_NATIVE(add), a, b); }
  LW_INLINE friend Vec operator-(Vec a, Vec b) { return wrapping(LW_NATIVE(subtract), a, b); }
  LW_INLINE friend Vec operator*(Vec a, Vec b) { return wrapping(LW_NATIVE(multiply), a, b); }
  LW_INLINE friend Vec operator-(Vec a) {
    return wrapping([](auto x) { return -x; }, a);
  }

  // For integers. A right shift copies the sign of a signed T.
  LW_INLINE friend Vec operator&(Vec a, Vec b) {
    return wrapping([](auto x, auto y) { return x & y; }, a, b);
  }
  LW_INLINE friend Vec operator|(Vec a, Vec b) {
    return wrapping([](auto x, auto y) { return x | y; }, a, b);
  }
  LW_INLINE friend Vec operator^(Vec a, Vec b) {
    return wrapping([](auto x, auto y) { return x ^ y; }, a, b);
  }
  LW_INLINE friend Vec operator<<(Vec a, int bits) {
    return wrapping([=](auto x) { return x << bits; }, a);
  }
  LW_INLINE friend Vec operator>>(Vec a, int bits) {
    return each<Vec>([=](Reg x) { return Reg(x >> bits); }, a);
  }

  // For floats, each correctly rounded.
  LW_INLINE friend Vec operator/(Vec a, Vec b) {
    return each<Vec>([](Reg x, Reg y) { return x / y; }, a, b);
  }
  LW_INLINE friend Vec fma(Vec a, Vec b, Vec c) { return each<Vec>(LW_NATIVE(fma), a, b, c); }
  LW_INLINE friend Vec sqrt(Vec x) { return each<Vec>(LW_NATIVE(sqrt), x); }

  // For floats. All but != are false for NaN.
  LW_INLINE friend Condition operator<(Vec a, Vec b) { return each<Condition>(LW_NATIVE(less), a, b); }
  LW_INLINE friend Condition operator>(Vec a, Vec b) { return b < a; }
  LW_INLINE friend Condition operator>=(Vec a, Vec b) { return each<Condition>(LW_NATIVE(less_equal), b, a); }
  LW_INLINE friend Condition operator!=(Vec a, Vec b) { return each<Condition>(LW_NATIVE(not_equal), a, b); }
  LW_INLINE friend Condition is_nan(Vec x) { return x != x; }  // NOLINT(misc-redundant-expression)

  // For floats these pass NaN on, and put -0 below +0.
  LW_INLINE friend Vec minimum(Vec a, Vec b) {
    if constexpr (std::is_integral_v<T>) {
      return each<Vec>([](Reg x, Reg y) { return y < x ? y : x; }, a, b);
    } else {
      return each<Vec>(LW_NATIVE(minimum), a, b);
    }
  }
  LW_INLINE friend Vec maximum(Vec a, Vec b) {
    if constexpr (std::is_integral_v<T>) {
      return each<Vec>([](Reg x, Reg y) { return y > x ? y : x; }, a, b);
    } else {
      return each<Vec>(LW_NATIVE(maximum), a, b);
    }
  }

  // minimum(maximum(x, low), high), for limits that are in order and are not NaN.
  LW_INLINE friend Vec clamp(Vec x, Vec low, Vec high) {
    if constexpr (std::is_integral_v<T>) {
      return minimum(maximum(x, low), high);
    } else {
      return each<Vec>(LW_NATIVE(clamp), x, low, high);
    }
  }

  // One instruction each. A NaN x passes. Backends differ for a NaN limit, and between zeros of opposite signs.
  LW_INLINE friend Vec at_least(Vec x, Vec limit) { return each<Vec>(LW_NATIVE(at_least), x, limit); }
  LW_INLINE friend Vec at_most(Vec x, Vec limit) { return each<Vec>(LW_NATIVE(at_most), x, limit); }

  // x > 0 ? x : +0, in one instruction. Backends differ for NaN.
  LW_INLINE friend Vec positive_part(Vec x) { return each<Vec>(LW_NATIVE(positive_part), x); }

 private:
  template <class Op, class... Vecs>
  LW_INLINE static Vec wrapping(Op op, Vecs... vecs) {
    if constexpr (std::is_integral_v<T>) {
      return each<Vec>([=](auto... x) LW_INLINE_LAMBDA { return Reg(op(native::Wrapping<T>(x)...)); }, vecs...);
    } else {
      return each<Vec>(op, vecs...);
    }
  }
};

template <size_t N>
using F32 = Vec<float, N>;
template <size_t N>
using I32 = Vec<int32_t, N>;

// Registers [kFirst, kFirst + kCount) of x.
template <size_t kFirst, size_t kCount, class T, size_t N>
LW_INLINE Vec<T, kCount> slice(Vec<T, N> x) {
  Vec<T, kCount> part;
  repeat<kCount>([&](auto i) LW_INLINE_LAMBDA { part.regs[i] = x.regs[kFirst + i]; });
  return part;
}

// Replaces registers [kFirst, kFirst + kCount) of x.
template <size_t kFirst, size_t kCount, class T, size_t N>
LW_INLINE void set_slice(Vec<T, N>& x, Vec<T, kCount> part) {
  repeat<kCount>([&](auto i) LW_INLINE_LAMBDA { x.regs[kFirst + i] = part.regs[i]; });
}

template <class T, size_t N>
LW_INLINE Vec<T, N + 1> join(Vec<T, N> first, Vec<T, 1> last) {
  Vec<T, N + 1> all;
  repeat<N>([&](auto i) LW_INLINE_LAMBDA { all.regs[i] = first.regs[i]; });
  all.regs[N] = last.regs[0];
  return all;
}

// The same bits, as lanes of To.
template <class To, class From, size_t N>
LW_INLINE Vec<To, N> as(Vec<From, N> x) {
  static_assert(sizeof(To) == sizeof(From));
  return each<Vec<To, N>>([](auto reg) LW_INLINE_LAMBDA { return bit_cast<native::Reg<To>>(reg); }, x);
}

// The same for lanes of another size, in a vector backend.
template <class To, class From, size_t N>
LW_INLINE Vec<To, N> regrouped(Vec<From, N> x) {
  return each<Vec<To, N>>([](auto reg) LW_INLINE_LAMBDA { return bit_cast<native::Reg<To>>(reg); }, x);
}

// A float's bits, as signed integers.
template <class T, size_t N>
LW_INLINE auto bits_of(Vec<T, N> x) {
  return as<SignedLike<T>>(x);
}

// 1 in the lanes where test(a, b) holds and 0 in the others, as signed integers of the same size. test gets plain
// numbers or the compiler's vectors, and may use operators only.
template <class Test, class T, size_t N>
LW_INLINE auto truths(Test test, Vec<T, N> a, Vec<T, N> b) {
  using Result = Vec<SignedLike<T>, N>;
  return each<Result>([=](auto x, auto y) LW_INLINE_LAMBDA { return typename Result::Reg(test(x, y) & 1); }, a, b);
}

// For integers: condition != 0 ? a : b.
template <class T, size_t N>
LW_INLINE Vec<T, N> select_by_value(Vec<T, N> condition, Vec<T, N> a, Vec<T, N> b) {
  return each<Vec<T, N>>([](auto c, auto x, auto y) LW_INLINE_LAMBDA { return c == 0 ? y : x; }, condition, a, b);
}

// For integers: condition < 0 ? a : b.
template <class T, size_t N>
LW_INLINE Vec<T, N> select_by_sign(Vec<T, N> condition, Vec<T, N> a, Vec<T, N> b) {
  return each<Vec<T, N>>([](auto c, auto x, auto y) LW_INLINE_LAMBDA { return c < 0 ? x : y; }, condition, a, b);
}

// (a * b + 2^14) >> 15, in a vector backend. The two may not both be the lowest value. AArch64 also has the like for
// lanes of 32 bits.
template <class T, size_t N>
LW_INLINE Vec<T, N> multiply_fractions(Vec<T, N> a, Vec<T, N> b) {
  return each<Vec<T, N>>(LW_NATIVE(multiply_fractions), a, b);
}

// Widens bytes to 16 bits, applies a function to each lane, and narrows the results to the nearest bytes. The function
// gets the lanes in some other order. For a vector backend.
template <size_t N, class Function>
LW_INLINE Vec<uint8_t, N> through_words(Vec<uint8_t, N> x, Function function) {
  const auto half = [&](auto which) LW_INLINE_LAMBDA {
    const auto widen = [](auto a, auto b)
                           LW_INLINE_LAMBDA { return native::interleave<uint8_t, decltype(which)::value>(a, b); };
    return function(regrouped<int16_t>(each<Vec<uint8_t, N>>(widen, x, Vec<uint8_t, N>(0))));
  };
  return each<Vec<uint8_t, N>>(LW_NATIVE(saturate<uint8_t>), half(std::false_type()), half(std::true_type()));
}

// The sign bit alone.
template <class T, size_t N>
LW_INLINE auto sign_of(Vec<T, N> x) {
  return bits_of(x) & kLowest<typename decltype(bits_of(x))::Element>;
}

template <class T, size_t N>
LW_INLINE Vec<T, N> abs(Vec<T, N> x) {
  if constexpr (kIsNeon64 && !std::is_integral_v<T>) {
    return each<Vec<T, N>>(LW_NATIVE(absolute), x);
  } else {
    return as<T>(bits_of(x) & kHighest<typename decltype(bits_of(x))::Element>);
  }
}

template <class T, size_t N>
LW_INLINE Vec<T, N> flip_sign(Vec<T, N> x) {
  return as<T>(bits_of(x) ^ kLowest<typename decltype(bits_of(x))::Element>);
}

// A value whose own sign bit is clear, with the sign of another.
template <class T, size_t N>
LW_INLINE Vec<T, N> with_sign(Vec<T, N> positive, Vec<T, N> sign) {
  if constexpr (kIsNeon64 && !std::is_integral_v<T>) {
    return each<Vec<T, N>>(LW_NATIVE(copy_sign), positive, sign);
  } else {
    return as<T>(bits_of(positive) | sign_of(sign));
  }
}

// x, with no register of it used before all are computed. Left alone, clang may finish one register's chain of
// operations before it begins the next. A core that runs in order then waits for every step, and others for some.
template <class T, size_t N>
LW_INLINE Vec<T, N> all_at_once(Vec<T, N> x) {
#ifdef __aarch64__
  if constexpr (kIsNeon64 && N == 4) asm("" : "+w"(x.regs[0]), "+w"(x.regs[1]), "+w"(x.regs[2]), "+w"(x.regs[3]));
#elif defined(LW_TARGET_AVX2) && defined(__clang__)
  if constexpr (N == 4) asm("" : "+v"(x.regs[0]), "+v"(x.regs[1]), "+v"(x.regs[2]), "+v"(x.regs[3]));
#endif
  return x;
}

// x, for a loaded value that is used twice. An x86 instruction can read memory itself, so g++ would load it twice.
template <class V>
LW_INLINE V kept_in_registers(V x) {
#if defined(LW_TARGET_AVX2) || defined(LW_TARGET_AVX512)
  x = each<V>(LW_NATIVE(opaque), x);
#endif
  return x;
}

template <Rounding kDirection, class V>
LW_INLINE V round(V x) {
  return each<V>(LW_NATIVE(round<kDirection>), x);
}

// Rounds to nearest, ties to even.
template <size_t N>
LW_INLINE F32<N> to_float(I32<N> x) {
  return each<F32<N>>(LW_NATIVE(to_float), x);
}

// The lanes in which some register of a or b holds a NaN.
template <size_t N>
LW_INLINE Mask<float, 1> either_is_nan(F32<N> a, F32<N> b) {
  if constexpr (N > 1) {
    return either_is_nan(slice<0, 1>(a), slice<0, 1>(b)) | either_is_nan(slice<1, N - 1>(a), slice<1, N - 1>(b));
  } else if constexpr (native::kComparesUnordered) {
    return each<Mask<float, 1>>(LW_NATIVE(either_is_nan), a, b);
  } else {
    return is_nan(a) | is_nan(b);
  }
}

template <size_t N>
LW_INLINE bool any_nan(F32<N> x) {
  constexpr size_t kHalf = (N + 1) / 2;
  return any(either_is_nan(slice<0, kHalf>(x), slice<N - kHalf, kHalf>(x)));
}

// x with a value in place of each NaN, which should be rare.
template <size_t N>
LW_INLINE F32<N> replace_nans(F32<N> x, float value) {
  if (native::kComparesUnordered && likely(!any_nan(x))) return x;
  return select(is_nan(x), value, x);
}

// A float that rounds to nearest as x does with ties away from zero, for |x| below 2^22. There the last bit of a tie is
// clear, so setting that bit moves a tie outward, and takes no other value to one.
template <size_t N>
LW_INLINE F32<N> past_ties(F32<N> x) {
  return as<float>(bits_of(x) | 1);
}

// Rounds to nearest, ties to even. No lane may be NaN, or 2^31 or more.
template <size_t N>
LW_INLINE I32<N> round_number_to_int(F32<N> x) {
  return each<I32<N>>(LW_NATIVE(to_int), x);
}

// The same, and NaN to 0.
template <size_t N>
LW_INLINE I32<N> round_bounded_to_int(F32<N> x) {
  return round_number_to_int(native::kToIntSaturates ? x : replace_nans(x, 0));
}

// The same for any x. From 2^31 up, backends give 2^31 - 128 or 2^31 - 1.
template <size_t N>
LW_INLINE I32<N> round_to_int(F32<N> x) {
  return round_bounded_to_int(native::kToIntSaturates ? x : at_most(x, 0x1.fffffep30f));
}

// The same lanes in the same order, as doubles.
template <size_t N>
LW_INLINE auto to_double(F32<N> x) {
  Vec<double, F32<N>::kSize / kLanes<double>> wide;
  repeat<wide.kRegisters>([&](auto i) LW_INLINE_LAMBDA {
    if constexpr (kIsVector) {
      wide.regs[i] = native::widen_half<i % 2>(x.regs[i / 2]);
    } else {
      wide.regs[i] = x.regs[i];
    }
  });
  return wide;
}

// The reverse, rounding to nearest, ties to even.
template <size_t N>
LW_INLINE auto to_float(Vec<double, N> x) {
  F32<Vec<double, N>::kSize / kLanes<float>> narrow;
  repeat<narrow.kRegisters>([&](auto i) LW_INLINE_LAMBDA {
    if constexpr (kIsVector) {
      narrow.regs[i] = native::narrow_pair(x.regs[2 * i], x.regs[2 * i + 1]);
    } else {
      narrow.regs[i] = static_cast<float>(x.regs[i]);
    }
  });
  return narrow;
}

// Within 2^-kEstimateBits of the result, for a normal argument and result; exact at zero and infinity. These differ
// between backends and between CPU vendors, so they serve fast math only.
using native::kEstimateBits;
template <size_t N>
LW_INLINE F32<N> estimate_rsqrt(F32<N> x) {
  return each<F32<N>>(LW_NATIVE(estimate_rsqrt), x);
}
template <size_t N>
LW_INLINE F32<N> estimate_reciprocal(F32<N> x) {
  return each<F32<N>>(LW_NATIVE(estimate_reciprocal), x);
}

template <class T>
LW_INLINE T first_of(Vec<T, 1> x) {
  return native::lane(x.regs[0], 0);
}

// A table of bytes, held in registers where they allow.
template <class Native>
class Table {
 public:
  LW_INLINE explicit Table(const uint8_t* entries) : table_(entries) {}

  template <size_t N>
  LW_INLINE Vec<uint8_t, N> operator[](Vec<uint8_t, N> index) const {
    return each<Vec<uint8_t, N>>([this](auto reg) LW_INLINE_LAMBDA { return table_(reg); }, index);
  }

 private:
  Native table_;
};

using ByteTable = Table<native::ByteTable>;      // Of 256 entries.
using NibbleTable = Table<native::NibbleTable>;  // Of 16, and no index may be past them.

}  // namespace lanewise::LW_ISA
