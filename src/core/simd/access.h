// Walking a row in vectors, and loading and storing them.
#pragma once

#include "src/core/simd/fold.h"

namespace lanewise::LW_ISA {

// N registers' worth of a row, from element `index`: all of their lanes, or the first `count`. That is fewer, unless
// the registers are scalars.
template <size_t N, class Count = Full>
struct Step {
  static constexpr size_t kRegisters = N;

  size_t index;
  Count count;
};

// Whether kCount more elements fit, from an index that is a multiple of that. Given the sum, clang spends two more
// instructions on each trip of a loop, which a little Arm core cannot hide.
template <size_t kCount>
LW_INLINE bool has_room_for(size_t index, size_t size) {
  return kIsNeon64 ? index < size - size % kCount : index + kCount <= size;
}

// Covers [0, size) with steps of kMost registers of T, then of kLeast, then at most one partial step of kLeast.
template <class T, size_t kMost = kUnroll, size_t kLeast = 1, class Body>
LW_INLINE void for_each_step(size_t size, Body body) {
  size_t index = 0;
  if constexpr (!kIsVector && kLeast > 1) {  // A body of many scalars is long, so there is only one.
    for (; index < size; index += kLeast) body(Step<kLeast, size_t>{index, smaller(kLeast, size - index)});
    return;
  }
  LW_KEEP_LOOP
  for (; has_room_for<kMost * kLanes<T>>(index, size); index += kMost * kLanes<T>) body(Step<kMost>{index, {}});
  if constexpr (kMost * kLanes<T> > 1) {
    if constexpr (kMost > kLeast) {
#pragma GCC unroll 1
      for (; index + kLeast * kLanes<T> <= size; index += kLeast * kLanes<T>) body(Step<kLeast>{index, {}});
    }
    if (index != size) body(Step<kLeast, size_t>{index, size - index});
  }
}

// The same steps for each of many rows: start_row(row) returns the body for that row. The short steps go down a band
// of rows before they go across, so that narrow rows run in tight loops too. If an element may be done twice, a row
// ends in a whole step that overlaps the one before, which costs far less than a partial one.
template <class T, size_t kMost = kUnroll, class StartRow>
LW_INLINE void for_each_row_step(size_t rows, size_t size, bool may_repeat, StartRow start_row) {
  constexpr size_t kBand = 16, kWide = kMost * kLanes<T>;
  const size_t wide_size = size - size % kWide;
  for (size_t first = 0; first < rows; first += kBand) {
    const size_t last = smaller(first + kBand, rows);
    for (size_t row = first; wide_size != 0 && row < last; ++row) {
      const auto body = start_row(row);
      LW_KEEP_LOOP
      for (size_t index = 0; index < wide_size; index += kWide) body(Step<kMost>{index, {}});
    }
    if constexpr (kWide > 1) {
      if (wide_size == size) continue;
      const size_t whole_size = may_repeat && size > kLanes<T> ? size : size - size % kLanes<T>;
#pragma GCC unroll 1
      for (size_t index = wide_size; index < whole_size; index += kLanes<T>) {
        const Step<1> step = {smaller(index, size - kLanes<T>), {}};
        for (size_t row = first; row < last; ++row) start_row(row)(step);
      }
      if (whole_size == size) continue;
      for (size_t row = first; row < last; ++row) start_row(row)(Step<1, size_t>{whole_size, size % kLanes<T>});
    }
  }
}

namespace detail {

// Calls access(i, first element, count) for each register i of a step that has any element.
template <class Lane, size_t N, class Count, class Access>
LW_INLINE void for_each_register(Step<N, Count> step, Access access) {
  repeat<N>([&](auto i) LW_INLINE_LAMBDA {
    constexpr size_t kFirst = i * kLanes<Lane>;
    if constexpr (kIsFull<Count> || N == 1) {
      access(i, step.index + kFirst, step.count);
    } else if (step.count >= kFirst + kLanes<Lane>) {
      access(i, step.index + kFirst, Full{});
    } else if (step.count > kFirst) {
      access(i, step.index + kFirst, step.count - kFirst);
    }
  });
}

template <class Lane, class T, size_t N, class Count, class Load>
LW_INLINE Vec<Lane, N> load_with(Load load, const T* row, Step<N, Count> step) {
  Vec<Lane, N> x = Lane{0};
  for_each_register<Lane>(step,
                          [&](auto i, size_t at, auto count) LW_INLINE_LAMBDA { x.regs[i] = load(row + at, count); });
  return x;
}

template <class T, class Lane, size_t N, class Count, class Store>
LW_INLINE void store_with(Store store, T* row, Vec<Lane, N> x, Step<N, Count> step) {
  for_each_register<Lane>(step,
                          [&](auto i, size_t at, auto count) LW_INLINE_LAMBDA { store(row + at, x.regs[i], count); });
}

// Whether a step's 32-bit lanes narrow several registers at a time.
template <size_t N, class Count>
inline constexpr bool kPacks = kIsVector && kIsFull<Count> && N > 1;

// AArch64 converts either half of a register of F16, so there one access serves two registers of F32.
template <size_t N, class Count>
inline constexpr bool kPairsHalves = kIsNeon64 && kIsFull<Count> && N % 2 == 0;

}  // namespace detail

template <class T, size_t N, class Count>
LW_INLINE Vec<T, N> load(const T* row, Step<N, Count> step) {
  return detail::load_with<T>(LW_NATIVE(load), row, step);
}

template <class T, size_t N, class Count>
LW_INLINE void store(T* row, Vec<T, N> x, Step<N, Count> step) {
  detail::store_with(LW_NATIVE(store), row, x, step);
}

// The same, and the registers reach memory in their order. For the loop that streams through a kernel's output.
template <class T, size_t N, class Count>
LW_INLINE void store_in_order(T* row, Vec<T, N> x, Step<N, Count> step) {
  if constexpr (detail::kPacks<N, Count>) {
    repeat<N>([&](auto i) LW_INLINE_LAMBDA {
      native::store_in_order(reinterpret_cast<uint8_t*>(row + step.index + i * kLanes<T>),
                             bit_cast<native::Reg<uint8_t>>(x.regs[i]));
    });
  } else {
    store(row, x, step);
  }
}

// Integers of up to 32 bits, extended by their sign or by zeros.
template <class T, size_t N, class Count>
LW_INLINE I32<N> load_extended(const T* row, Step<N, Count> step) {
  if constexpr (sizeof(T) == 4) {
    return as<int32_t>(load(row, step));
  } else if constexpr (kIsNeon && kIsFull<Count> && N * sizeof(T) % 4 == 0) {
    // x86 extends as it loads. NEON does not, so there one load serves several registers.
    constexpr size_t kParts = 4 / sizeof(T);
    const auto bytes = load(reinterpret_cast<const uint8_t*>(row + step.index), Step<N / kParts>{});
    I32<N> x;
    repeat<N>([&](auto i) LW_INLINE_LAMBDA { x.regs[i] = native::extend_part<T, i % kParts>(bytes.regs[i / kParts]); });
    return x;
  } else {
    return detail::load_with<int32_t>(LW_NATIVE(load_extended), row, step);
  }
}

// Bytes, extended by zeros to lanes of 16 bits.
template <size_t N, class Count>
LW_INLINE Vec<int16_t, N> load_as_words(const uint8_t* row, Step<N, Count> step) {
  return detail::load_with<int16_t>(LW_NATIVE(load_as_words), row, step);
}

// Stores x + offset as bytes, saturating, for any x and an offset that is a T.
template <class T, size_t N, class Count>
LW_INLINE void store_offset_bytes(T* row, I32<N> x, int32_t offset, Step<N, Count> step) {
  if constexpr (detail::kPacks<N, Count> && N == 8) {
    store_offset_bytes(row, slice<0, 4>(x), offset, Step<4>{step.index, {}});
    store_offset_bytes(row, slice<4, 4>(x), offset, Step<4>{step.index + x.kSize / 2, {}});
  } else if constexpr (detail::kPacks<N, Count>) {
    static_assert(N == 2 || N == 4);
    const auto words = native::splat(static_cast<int16_t>(offset));
    const auto bytes = native::saturate<T>(x.regs[0], x.regs[1], x.regs[N - 2], x.regs[N - 1], words);
    std::memcpy(row + step.index, &bytes, x.kSize);
  } else {
    detail::store_with(LW_NATIVE(store_saturated), row, clamp(x, INT16_MIN, INT16_MAX) + offset, step);
  }
}

// The same for round_to_int(x), or with kTiesAway, for the nearest integer that is away from zero at a tie.
template <bool kTiesAway = false, class T, size_t N, class Count>
LW_INLINE void store_rounded_bytes(T* row, F32<N> x, int32_t offset, Step<N, Count> step) {
  if constexpr (detail::kPacks<N, Count> && !native::kToIntSaturates) {
    static_assert(N <= 4);
    // A bare conversion is wrong only for NaN and from 2^31 up, where it gives the lowest integer. That is cheapest to
    // rule out in the narrowed lanes, which the store needs anyway.
    const auto bare = each<I32<N>>(LW_NATIVE(to_int), kTiesAway ? past_ties(x) : x);
    const auto of_four = [](auto test, auto v)
                             LW_INLINE_LAMBDA { return test(v.regs[0], v.regs[1], v.regs[N - 2], v.regs[N - 1]); };
    if (likely(!of_four(LW_NATIVE(any_narrows_to_lowest), bare) || of_four(LW_NATIVE(all_below_2_31), x))) {
      return store_offset_bytes(row, bare, offset, step);
    }
  }
  store_offset_bytes(row, round_to_int(kTiesAway ? past_ties(at_most(at_least(x, -512), 512)) : x), offset, step);
}

// Stores each lane as the nearest T, an integer of 8 or 16 bits or int32_t.
template <class T, size_t N, class Count>
LW_INLINE void store_saturated(T* row, I32<N> x, Step<N, Count> step) {
  if constexpr (sizeof(T) == 4) {
    store(row, x, step);
  } else if constexpr (!detail::kPacks<N, Count>) {
    detail::store_with(LW_NATIVE(store_saturated), row, x, step);
  } else if constexpr (sizeof(T) == 1) {
    store_offset_bytes(row, x, 0, step);
  } else {
    repeat<N / 2>([&](auto i) LW_INLINE_LAMBDA {
      write_unaligned(row + step.index + i * kLanes<T>, native::saturate<T>(x.regs[2 * i], x.regs[2 * i + 1]));
    });
  }
}

template <size_t N, class Count>
LW_INLINE F32<N> load_half(const Half* row, Step<N, Count> step) {
  if constexpr (detail::kPairsHalves<N, Count>) {
    const auto pairs = load(reinterpret_cast<const uint16_t*>(row + step.index), Step<N / 2>{});
    F32<N> x;
    repeat<N>([&](auto i) LW_INLINE_LAMBDA { x.regs[i] = native::halves_to_floats<i % 2>(pairs.regs[i / 2]); });
    return x;
  } else {
    return detail::load_with<float>(LW_NATIVE(load_half), row, step);
  }
}

// Rounds to nearest, ties to even.
template <size_t N, class Count>
LW_INLINE void store_half(Half* row, F32<N> x, Step<N, Count> step) {
  if constexpr (detail::kPairsHalves<N, Count>) {
    Vec<uint16_t, N / 2> pairs;
    repeat<N / 2>([&](auto i)
                      LW_INLINE_LAMBDA { pairs.regs[i] = native::floats_to_halves(x.regs[2 * i], x.regs[2 * i + 1]); });
    store(reinterpret_cast<uint16_t*>(row + step.index), pairs, Step<N / 2>{});
  } else {
    detail::store_with(LW_NATIVE(store_half), row, x, step);
  }
}

// These two take steps of doubles.
template <size_t N, class Count>
LW_INLINE Vec<double, N> load_as_double(const float* row, Step<N, Count> step) {
  return detail::load_with<double>(LW_NATIVE(load_as_double), row, step);
}

template <size_t N, class Count>
LW_INLINE void store_as_float(float* row, Vec<double, N> x, Step<N, Count> step) {
  detail::store_with(LW_NATIVE(store_as_float), row, x, step);
}

// Asks for a step's cache lines. Any address will do.
template <class T, size_t N, class Count>
LW_INLINE void prefetch(const T* row, Step<N, Count> step) {
  constexpr size_t kPerLine = 64 / sizeof(T);
  repeat<kIsVector ? divide_round_up(F32<N>::kSize, kPerLine) : 0>(
      [&](auto line) LW_INLINE_LAMBDA { __builtin_prefetch(row + step.index + line * kPerLine); });
}

// Stores past the cache, at an address aligned to a register. Other threads see it after finish_streams().
template <class T, size_t N>
LW_INLINE void stream(T* row, Vec<T, N> x, Step<N> step) {
  detail::for_each_register<T>(step, [&](auto i, size_t at, Full) LW_INLINE_LAMBDA {
    native::stream(reinterpret_cast<uint8_t*>(row + at), bit_cast<native::Reg<uint8_t>>(x.regs[i]));
  });
}
using native::finish_streams;
using native::kHasStreams;

// x in the lanes that the step covers, and filler in the rest.
template <size_t N, class Count>
LW_INLINE F32<N> fill_unused(F32<N> x, [[maybe_unused]] float filler, [[maybe_unused]] Step<N, Count> step) {
  if constexpr (kIsFull<Count>) {
    return x;
  } else {
    static constexpr float kIndices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static_assert(sizeof(x) <= sizeof(kIndices));
    return select(load(kIndices, Step<N>{}) < static_cast<float>(static_cast<int>(step.count)), x, filler);
  }
}

}  // namespace lanewise::LW_ISA
