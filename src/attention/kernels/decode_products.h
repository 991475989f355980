// Decode's microkernels. One query has too few rows to fill the lanes, so here the lanes run along a key or a value.
// Each is read once, in the cache's own type, for up to kMostRowsAtOnce heads of its group.
#pragma once

#include "src/attention/kernels/lookahead.h"
#include "src/core/loops/codec.h"
#include "src/core/simd/multipliers.h"

namespace lanewise::LW_ISA {

inline constexpr size_t kMostRowsAtOnce = kIsVector ? 4 : 1;
inline constexpr size_t kFixedRegisters = kFixedLanes / kLanes<float>;

// The greatest of 1, 2 and 4 that is at most n, or else 1.
constexpr size_t up_to_four(size_t n) { return n >= 4 ? 4 : (n >= 2 ? 2 : 1); }

// NEON widens after a load, so there one load should fill a register. x86 widens as it loads, and has few registers.
// F32 needs no widening, and on AArch64 a shorter read leaves room for a second key to share each load of a query.
template <class T>
inline constexpr size_t kRegistersPerRead = kIsNeon64 && std::is_same_v<T, float> ? 2 : (kIsNeon ? kFixedRegisters : 1);

// An S8 code that has a zero point.
struct OffsetCode {
  int8_t code;
};

// Some keys or values. Their rows are dense.
struct CacheRows {
  const char* data;
  ptrdiff_t stride;
  size_t count, size;
  const int32_t* zero_points;  // One for each row, if they are OffsetCodes.
};

// Codes keep their scale, which is cheaper to apply to a score or a weight.
template <class T, size_t N, class Count>
LW_INLINE F32<N> read_elements(const char* row, [[maybe_unused]] const int32_t* zero_point, Step<N, Count> step) {
  if constexpr (sizeof(T) == 1) {
    const I32<N> codes = load_extended(reinterpret_cast<const int8_t*>(row), step);
    return to_float(std::is_same_v<T, OffsetCode> ? codes - *zero_point : codes);
  } else {
    return Codec<T>().read(reinterpret_cast<const T*>(row), step);
  }
}

// For each row and each of at most kFixedLanes keys, the dot product summed in kFixedLanes lanes and folded down to one
// register: partial_sums[row][key]. The queries are padded with zeros, and lie one after the other.
template <class T, size_t kRows>
void dot_with_keys(const float* queries, const CacheRows& source, Lookahead& shared_ahead, float* partial_sums) {
  // Each key needs registers for its sums and for its elements, and all share those of one query.
  constexpr size_t kRead = kRegistersPerRead<T>;
  constexpr size_t kKeys = up_to_four((kRegisterCount - kRead) / (kRows * kFixedRegisters + kRead));
  const CacheRows keys = source;
  Lookahead ahead = shared_ahead;  // A copy stays in registers.
  const char* rows = keys.data;
  const size_t stride = padded_size(keys.size), whole = keys.size - keys.size % kFixedLanes;
  for (size_t first = 0; first < keys.count; first += kKeys) {
    const char* key[kKeys];
    F32<kFixedRegisters> sums[kKeys][kRows];
    repeat<kKeys>([&](auto k) LW_INLINE_LAMBDA {
      key[k] = k == 0 || first + k < keys.count ? rows + ptrdiff_t{k} * keys.stride : rows;
      repeat<kRows>([&](auto row) LW_INLINE_LAMBDA { sums[k][row] = 0; });
    });
    LW_KEEP_LOOP
    for (size_t column = 0; column < whole; column += kFixedLanes) {
      repeat<kFixedRegisters / kRead>([&](auto i) LW_INLINE_LAMBDA {
        const Step<kRead> step = {column + i * F32<kRead>::kSize, {}};
        F32<kRead> elements[kKeys];
        repeat<kKeys>([&](auto k) LW_INLINE_LAMBDA {
          elements[k] = read_elements<T>(key[k], keys.zero_points + first + k, step);
        });
        repeat<kRows>([&](auto row) LW_INLINE_LAMBDA {
          const F32<kRead> query = load(queries + row * stride, step);
          repeat<kKeys>([&](auto k) LW_INLINE_LAMBDA {
            set_slice<i * kRead>(sums[k][row], accumulate(elements[k], query, slice<i * kRead, kRead>(sums[k][row])));
          });
        });
      });
    }
    if (unlikely(whole != keys.size)) {
      repeat<kKeys>([&](auto k) LW_INLINE_LAMBDA {
        const auto elements = read_elements<T>(key[k], keys.zero_points + first + k,
                                               Step<kFixedRegisters, size_t>{whole, keys.size - whole});
        repeat<kRows>([&](auto row) LW_INLINE_LAMBDA {
          sums[k][row] =
              accumulate(elements, load(queries + row * stride + whole, Step<kFixedRegisters>{}), sums[k][row]);
        });
      });
    }
    repeat<kKeys * kRows>([&](auto i) LW_INLINE_LAMBDA {
      const auto folded =
          fold_registers(sums[i / kRows][i % kRows], [](auto a, auto b) LW_INLINE_LAMBDA { return a + b; });
      store(partial_sums + (i % kRows * kFixedLanes + first + i / kRows) * kLanes<float>, folded, Step<1>{});
    });
    rows += ptrdiff_t{kKeys} * keys.stride;
    ahead.consume(kKeys * keys.size * sizeof(T));
  }
  shared_ahead = ahead;
}

// results[row] = results[row] * shrink[row] + the sum over the keys of weights[row][key] * values[key]. The results are
// `stride` floats apart, and padded.
template <class T, size_t kRows>
void add_weighted_values(const float* weights, const CacheRows& source, Lookahead& shared_ahead, const float* shrink,
                         float* results, size_t stride) {
  const CacheRows values = source;
  Lookahead ahead = shared_ahead;
  const auto add_columns = [&](auto step) LW_INLINE_LAMBDA {
    constexpr size_t N = decltype(step)::kRegisters, kRead = kIsFull<decltype(step.count)> ? kRegistersPerRead<T> : N;
    F32<N> sums[kRows];
    repeat<kRows>([&](auto row) LW_INLINE_LAMBDA { sums[row] = 0; });
    const char* value = values.data + step.index * sizeof(T);
    LW_KEEP_LOOP
    for (size_t key = 0; key < values.count; ++key, value += values.stride) {
      // For AArch64, clang would move the arithmetic past a branch at the end, away from its loads, and then spill.
      if constexpr (kIsNeon64) ahead.consume(F32<N>::kSize * sizeof(T));
      F32<kRead> weight[kRows];
      repeat<kRows>([&](auto row) LW_INLINE_LAMBDA { weight[row] = weights[row * kKeyBlock + key]; });
      repeat<N / kRead>([&](auto i) LW_INLINE_LAMBDA {
        const auto elements = read_elements<T>(value, values.zero_points + key,
                                               Step<kRead, decltype(step.count)>{i * F32<kRead>::kSize, step.count});
        repeat<kRows>([&](auto row) LW_INLINE_LAMBDA {
          set_slice<i * kRead>(sums[row], accumulate(elements, weight[row], slice<i * kRead, kRead>(sums[row])));
        });
      });
      if constexpr (!kIsNeon64) ahead.consume(F32<N>::kSize * sizeof(T));
    }
    repeat<kRows>([&](auto row) LW_INLINE_LAMBDA {
      float* const columns = results + row * stride + step.index;
      store(columns, fma(load(columns, Step<N>{}), shrink[row], sums[row]), Step<N>{});
    });
  };
  // The sums get three quarters of the registers. One row takes more columns, to have enough sums in flight.
  constexpr size_t kShare = kRegisterCount * 3 / 4 / kRows;
  constexpr bool kTakesEight = kLanes<float> < 16 && (kRows == 1 || (kIsNeon64 && kShare >= 8));
  constexpr size_t kWide = larger(kFixedRegisters, kTakesEight ? 8 : up_to_four(kShare));
  size_t column = 0;
  repeat<__builtin_ctzl(kWide / kFixedRegisters) + 1>([&](auto halvings) LW_INLINE_LAMBDA {
    constexpr size_t N = kWide >> halvings;
    for (; column + F32<N>::kSize <= values.size; column += F32<N>::kSize) add_columns(Step<N>{column, {}});
  });
  if (column != values.size) add_columns(Step<kFixedRegisters, size_t>{column, values.size - column});
  shared_ahead = ahead;
}

struct DecodeKernels {
  decltype(&dot_with_keys<float, 1>) with_keys;
  decltype(&add_weighted_values<float, 1>) with_values;
};

template <lw_datatype kType, class T, size_t... kIndex>
LW_INLINE const DecodeKernels* decode_kernels(std::index_sequence<kIndex...>) {
  if constexpr (kKeptTypes.has(kType)) {
    static constexpr DecodeKernels kByRows[] = {{dot_with_keys<T, kIndex + 1>, add_weighted_values<T, kIndex + 1>}...};
    return kByRows;
  }
  return nullptr;
}

// Indexed by the number of rows, less one.
LW_INLINE const DecodeKernels* decode_kernels(const Cache& cache) {
  const lw_datatype type = cache.elements.type;
  constexpr auto kRows = std::make_index_sequence<kMostRowsAtOnce>();
  if (type == lw_f16) return decode_kernels<lw_f16, Half>(kRows);
  if (type == lw_bf16) return decode_kernels<lw_bf16, BFloat>(kRows);
  if (cache.zero_points.data != nullptr) return decode_kernels<lw_s8, OffsetCode>(kRows);
  return type == lw_s8 ? decode_kernels<lw_s8, int8_t>(kRows) : decode_kernels<lw_f32, float>(kRows);
}

}  // namespace lanewise::LW_ISA
