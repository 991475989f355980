// What a backend with registers of 16 bytes gets for free, written in the compiler's own vectors. A backend includes
// this last. Each function here is a template on its register, so a backend's own plain overload takes its place.
//
// docs/architecture.md lists what is left for the backend to supply.
#pragma once

#include "src/core/simd/one_lane.h"
#include "src/core/simd/pieces.h"
#include "src/core/simd/registers.h"

namespace lanewise::LW_ISA::native {

static_assert(kRegisterBytes == 16);

// For what has no vector instruction.
template <class Function, class R, class... Others>
LW_INLINE R by_lane(Function function, R first, Others... others) {
  R result = first;
#pragma GCC unroll 16
  for (size_t i = 0; i < sizeof(R) / sizeof(first[0]); ++i) result[i] = function(first[i], others[i]...);
  return result;
}

// ---- Comparisons. A mask has all the bits of a lane set, or none. ----

template <class T>
using MaskReg = Wrapping<SignedLike<T>>;
template <class R>
using MaskOf = MaskReg<std::decay_t<decltype(R{}[0])>>;

template <class R>
LW_INLINE MaskOf<R> less(R a, R b) {
  return MaskOf<R>(a < b);
}

template <class R>
LW_INLINE MaskOf<R> less_equal(R a, R b) {
  return MaskOf<R>(a <= b);
}

template <class R>
LW_INLINE MaskOf<R> not_equal(R a, R b) {
  return MaskOf<R>(a != b);
}

// ---- Arithmetic ----

template <class R>
LW_INLINE R fma(R a, R b, R c) {
  return by_lane([](auto x, auto y, auto z) LW_INLINE_LAMBDA { return one_lane::fma(x, y, z); }, a, b, c);
}

template <class R>
LW_INLINE R sqrt(R x) {
  return by_lane([](auto lane) LW_INLINE_LAMBDA { return one_lane::sqrt(lane); }, x);
}

// ---- Conversions. One that changes the size of a lane reads or fills the low end of a register. ----

template <class T, class R>
LW_INLINE Bytes saturate(R a, R b, R c, R d, Reg<int16_t> offset) {
  const auto words = [=](R low, R high)
                         LW_INLINE_LAMBDA { return add_saturated(Reg<int16_t>(saturate<int16_t>(low, high)), offset); };
  return saturate<T>(words(a, b), words(c, d));
}

template <class T, class R>
LW_INLINE Bytes saturate(R reg) {
  if constexpr (sizeof(T) == 2) return saturate<T>(reg, reg);
  const auto words = Reg<int16_t>(saturate<int16_t>(reg, reg));
  return saturate<T>(words, words);
}

template <class R>
LW_INLINE Floats to_float(R x) {
  return __builtin_convertvector(x, Floats);
}

template <size_t kHalf, class R>
LW_INLINE Doubles widen_half(R x) {
  return __builtin_convertvector((VectorOf<float, 8>::Type{x[2 * kHalf], x[2 * kHalf + 1]}), Doubles);
}

template <class R>
LW_INLINE Floats narrow_pair(R low, R high) {
  return Floats{float(low[0]), float(low[1]), float(high[0]), float(high[1])};
}

template <class R>
LW_INLINE Doubles float_to_double(R reg) {
  return widen_half<0>(Floats(reg));
}

template <class R>
LW_INLINE Bytes double_to_float(R x) {
  return Bytes(narrow_pair(x, x));
}

// ---- Moving bytes ----

template <size_t kBytes, class Byte>
LW_INLINE Bytes load_low(const Byte* p) {
  using Piece = std::conditional_t<kBytes == 4, uint32_t, uint64_t>;
  return Bytes(Reg<Piece>{read_unaligned<Piece>(p)});
}

template <size_t kBytes, class R>
LW_INLINE void store_low(uint8_t* p, R reg) {
  write_unaligned(p, Reg<std::conditional_t<kBytes == 4, uint32_t, uint64_t>>(reg)[0]);
}

template <size_t kBytes, size_t kGrain>
LW_INLINE Bytes load_partial(const uint8_t* p, size_t bytes) {
  return Bytes(load_pieces<kGrain>(p, bytes % kBytes));
}

template <size_t kBytes, size_t kGrain>
LW_INLINE void store_partial(uint8_t* p, Bytes reg, size_t bytes) {
  store_pieces<kGrain>(p, Words(reg), bytes % kBytes);
}

LW_INLINE Bytes load_quadwords(const char* p, ptrdiff_t) { return read_unaligned<Bytes>(p); }

template <class T, size_t kHalf, class R>
LW_INLINE Bytes interleave(R a, R b) {
  using Lanes = Reg<SignedLike<T>>;
  return Bytes(shuffle<Interleaved<kLanes<T>, kHalf>>(Lanes(a), Lanes(b)));
}

// Arm cores notice a run of whole-line writes themselves, and WebAssembly has no way to ask.
LW_INLINE void stream(uint8_t* p, Bytes reg) { write_unaligned(p, reg); }
inline constexpr bool kHasStreams = false;
LW_INLINE void finish_streams() {}

class NibbleTable {
 public:
  LW_INLINE explicit NibbleTable(const uint8_t* entries) : entries_(read_unaligned<Bytes>(entries)) {}
  LW_INLINE Bytes operator()(Bytes index) const { return shuffle_bytes(entries_, index); }

 private:
  Bytes entries_;
};

// A ByteTable for a backend whose shuffles would take longer than 16 loads.
class ByteTableInMemory {
 public:
  LW_INLINE explicit ByteTableInMemory(const uint8_t* entries) : entries_(entries) {}
  LW_INLINE Bytes operator()(Bytes index) const {
    return by_lane([this](uint8_t i) LW_INLINE_LAMBDA { return entries_[i]; }, index);
  }

 private:
  const uint8_t* entries_;
};

inline constexpr bool kToIntSaturates = true;
inline constexpr bool kComparesUnordered = false;

// Never called, as those two constants say.
template <class R>
MaskOf<R> either_is_nan(R a, R b);
bool any_narrows_to_lowest(Ints, Ints, Ints, Ints);
bool all_below_2_31(Floats, Floats, Floats, Floats);

}  // namespace lanewise::LW_ISA::native

#include "src/core/simd/memory.h"
