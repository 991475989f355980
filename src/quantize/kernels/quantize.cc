// The kernels of quantize and dequantize.
#include "src/core/loops/map.h"
#include "src/core/loops/stored_type.h"
#include "src/core/math/exact.h"
#include "src/core/simd/widening.h"
#include "src/quantize/kernels/bounds.h"
#include "src/quantize/kernels/divisor.h"
#include "src/quantize/table.h"

namespace lanewise::LW_ISA {
namespace {

// Past every code, whatever the zero point of a fast kernel.
constexpr float kBeyondCodes = 0x1p17f;

template <lw_convention kConvention>
constexpr bool kDivides = kConvention == lw_convention_onnx || kConvention == lw_convention_tflite;

template <lw_convention kConvention, class V>
LW_INLINE V apply_scale(V x, V scale) {
  return kDivides<kConvention> ? x / scale : x * scale;
}

// Whether the kernel also gets the two parts of each scale's inverse.
template <lw_convention kConvention, class Code>
constexpr bool kTakesInverse = kDivides<kConvention> && std::is_integral_v<Code>;

template <class V>
LW_INLINE V add_zero_point(V x, V zero_point) {
  zero_point = select(is_nan(zero_point), 0, zero_point);
  const V sum = x + zero_point;
  return select(is_nan(sum), zero_point, sum);
}

// Stores the codes of scaled values. The zero point is one number or a vector of them.
template <lw_convention kConvention, bool kMayBeNan = true, class Code, size_t N, class ZeroPoint, class Count>
LW_INLINE void store_codes(Code* y, F32<N> scaled, [[maybe_unused]] ZeroPoint zero_point, Step<N, Count> step) {
  constexpr bool kTiesAway = kConvention == lw_convention_tflite;
  if constexpr (std::is_same_v<Code, float>) {
    store(y, scaled, step);
  } else if constexpr (kConvention == lw_convention_multiplier) {
    store_saturated(y, round_to_int(add_zero_point(scaled, F32<N>(zero_point))), step);
  } else if constexpr (sizeof(Code) == 1 && std::is_same_v<ZeroPoint, int32_t>) {
    store_rounded_bytes<kTiesAway>(y, scaled, zero_point, step);
  } else {
    F32<N> bounded = at_most(at_least(scaled, -kBeyondCodes), kBeyondCodes);
    if constexpr (kTiesAway) bounded = past_ties(bounded);
    store_saturated(y, (kMayBeNan ? round_bounded_to_int(bounded) : round_number_to_int(bounded)) + zero_point, step);
  }
}

template <lw_convention kConvention>
using ZeroPointOf = std::conditional_t<kConvention == lw_convention_multiplier, float, int32_t>;

constexpr size_t kGroup = 32;  // The commonest size of a group.

// Where one row starts in each operand.
template <class In, class ZeroPoint, class Out>
struct ScaledRow {
  Out* y;
  const In* x;
  const float* scales;
  const ZeroPoint* zero_points;
  const float *highs, *lows;
};

// start_row(a ScaledRow) returns the body of that row's steps.
template <bool kPerRow, class In, class ZeroPoint, class Out, size_t kMost = kUnroll, bool kHasInverse = false,
          class StartRow>
LW_INLINE void for_each_scaled_step(const Tile& tile, const Operand* operands, StartRow start_row) {
  const Operand target = operands[0], values = operands[1], scales = operands[2], zero_points = operands[3];
  const Operand highs = kHasInverse ? operands[4] : scales, lows = kHasInverse ? operands[5] : scales;
  const size_t rows = tile.rows, columns = tile.columns;
  const auto body_of = [&](size_t row) LW_INLINE_LAMBDA {
    return start_row(ScaledRow<In, ZeroPoint, Out>{target.row<Out>(row), values.row<In>(row), scales.row<float>(row),
                                                   zero_points.row<ZeroPoint>(row), highs.row<float>(row),
                                                   lows.row<float>(row)});
  };
  if constexpr (kIsVector && kPerRow && (sizeof(In) == 1 || sizeof(Out) == 1)) {  // A decode step has one short row.
    if (rows == 1) return for_each_step<float, kMost>(columns, body_of(0));
  }
  // Such a group gets a step of its own where it does not fill the usual one.
  if constexpr (kPerRow && kGroup < kUnroll * kLanes<float>) {
    if (columns == kGroup) {
      for (size_t row = 0; row < rows; ++row) body_of(row)(Step<kGroup / kLanes<float>>{});
      return;
    }
  }
  for_each_row_step<float, kMost>(rows, columns, /*may_repeat=*/false, body_of);
}

// One step whose lanes may each have their own scale. read(the start of some values) gives those of the lanes.
template <lw_convention kConvention, class Row, class Step, class Read>
LW_INLINE void quantize_step(const Row& row, Step step, Read read) {
  const auto x = load(row.x, step);
  if constexpr (kTakesInverse<kConvention, std::remove_pointer_t<decltype(row.y)>> &&
                kMultipliesByInverse<x.kRegisters>) {
    auto scaled = times_inverse(x, read(row.highs), read(row.lows));
    if (unlikely(any_nan(scaled))) scaled = replace_nans(x / read(row.scales), 0);
    store_codes<kConvention, false>(row.y, scaled, read(row.zero_points), step);
  } else {
    store_codes<kConvention>(row.y, apply_scale<kConvention>(x, read(row.scales)), read(row.zero_points), step);
  }
}

template <lw_convention kConvention, class Code>
void quantize_elementwise(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<false, float, ZeroPointOf<kConvention>, Code, kUnroll, kTakesInverse<kConvention, Code>>(
      tile, operands, [](auto row) LW_INLINE_LAMBDA {
        return [row](auto step) LW_INLINE_LAMBDA {
          quantize_step<kConvention>(row, step, [=](auto* values) LW_INLINE_LAMBDA { return load(values, step); });
        };
      });
}

// A group is too short to pay for finding its row in six operands. If no operand has gaps, an even number of groups is
// one long row. Returns whether it was.
template <lw_convention kConvention, class Code>
LW_INLINE bool quantize_groups(const Tile& tile, const Operand* operands) {
  constexpr bool kHasInverse = kTakesInverse<kConvention, Code>;
  bool is_dense = tile.rows % 2 == 0 && operands[0].row_stride == kGroup * sizeof(Code) &&
                  operands[1].row_stride == kGroup * sizeof(float);
  is_dense &= operands[2].row_stride == sizeof(float);  // The parts of the inverse then lie so too, in slots.
  const size_t zero_point_mask = operands[3].row_stride == 0 ? 0 : SIZE_MAX;  // A symmetric scheme has one for all.
  if (!is_dense || (zero_point_mask != 0 && operands[3].row_stride != sizeof(float))) return false;

  using Row = ScaledRow<float, ZeroPointOf<kConvention>, Code>;
  const Row all = {operands[0].row<Code>(0),
                   operands[1].row<float>(0),
                   operands[2].row<float>(0),
                   operands[3].row<ZeroPointOf<kConvention>>(0),
                   operands[kHasInverse ? 4 : 2].row<float>(0),
                   operands[kHasInverse ? 5 : 2].row<float>(0)};
  for (size_t index = 0, size = tile.rows * kGroup; index < size; index += F32<kUnroll>::kSize) {
    quantize_step<kConvention>(all, Step<kUnroll>{index, {}}, [&](auto* values) LW_INLINE_LAMBDA {
      using T = std::decay_t<decltype(*values)>;
      const size_t mask = std::is_integral_v<T> ? zero_point_mask : SIZE_MAX;
      Vec<T, kUnroll> lanes;
      repeat<kUnroll>([&](auto i) LW_INLINE_LAMBDA {
        set_slice<i>(lanes, Vec<T, 1>(values[(index / kGroup + i * kLanes<float> / kGroup) & mask]));
      });
      return lanes;
    });
  }
  return true;
}

template <lw_convention kConvention, class Code>
void quantize_per_row(const Tile& tile, const Operand* operands, const Params&) {
  constexpr bool kHasInverse = kTakesInverse<kConvention, Code>;
  if constexpr (kIsVector && sizeof(Code) == 1 && kConvention != lw_convention_multiplier) {
    if (tile.columns == kGroup && quantize_groups<kConvention, Code>(tile, operands)) return;
  }
  for_each_scaled_step<true, float, ZeroPointOf<kConvention>, Code, sizeof(Code) == 1 ? kShortChainUnroll : kUnroll,
                       kHasInverse>(tile, operands, [](auto row) LW_INLINE_LAMBDA {
    // A safe `low` is small and positive, and NaN has more bits set. Integers compare in a unit that is idle here.
    const bool is_safe = read_unaligned<uint32_t>(row.lows) < bit_cast<uint32_t>(kInfinity);
    return [row, is_safe, scale = *row.scales, high = *row.highs, low = *row.lows,
            zero_point = *row.zero_points](auto step) LW_INLINE_LAMBDA {
      using V = decltype(load(row.x, step));
      const V x = load(row.x, step);
      const bool multiplies = kHasInverse && kMultipliesByInverse<V::kRegisters> && likely(is_safe);
      const V scaled = multiplies ? times_inverse<V>(x, high, low) : apply_scale<kConvention, V>(x, scale);
      store_codes<kConvention>(row.y, scaled, zero_point, step);
    };
  });
}

template <lw_convention kConvention>
void quantize_wide(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<false, float, float, int32_t, 1>(tile, operands, [](auto row) LW_INLINE_LAMBDA {
    return [row](auto step) LW_INLINE_LAMBDA {
      const auto x = apply_scale<kConvention>(load(row.x, step), load(row.scales, step));
      // Adding a whole half would round the float just below it up to 1.
      const auto rounded = kConvention == lw_convention_tflite
                               ? round<Rounding::kTowardZero>(x + with_sign(F32<1>(0x1.fffffep-2f), x))
                               : round<Rounding::kNearestEven>(x);
      store(row.y, round_to_int(add_zero_point(rounded, load(row.zero_points, step))), step);
    };
  });
}

// AArch64 subtracts a small whole zero point from bytes as it widens them. Returns whether the tile's are all such, and
// its rows are whole steps, and so whether it has done them.
template <class Code>
LW_INLINE bool dequantize_by_widening(const Tile& tile, const Operand* operands) {
  constexpr size_t kRegisters = kGroup / kLanes<float>;
  if (tile.columns % kGroup != 0) return false;
  for (size_t row = 0; row < tile.rows; ++row) {
    const float zero_point = *operands[3].row<float>(row);
    if (!(__builtin_fabsf(zero_point) < 0x1p14f) || zero_point != __builtin_truncf(zero_point)) return false;
  }
  for_each_scaled_step<true, Code, float, float, kRegisters>(tile, operands, [](auto row) LW_INLINE_LAMBDA {
    const auto offset = static_cast<uint16_t>(0x8000 - static_cast<int>(*row.zero_points));
    return [row, offset, scale = *row.scales](auto step) LW_INLINE_LAMBDA {
      if constexpr (decltype(step)::kRegisters == kRegisters) {
        const auto codes = widened(load(row.x, Step<kGroup / kLanes<Code>>{step.index, {}}));
        store(row.y, centered_to_float(as<uint16_t>(codes) + offset) * scale, step);
      }
    };
  });
  return true;
}

// Both terms are exact in F32, so their difference is rounded once.
template <class Code, bool kPerRow>
void dequantize(const Tile& tile, const Operand* operands, const Params&) {
  if constexpr (kIsNeon64 && kPerRow && sizeof(Code) == 1) {
    if (dequantize_by_widening<Code>(tile, operands)) return;
  }
  for_each_scaled_step<kPerRow, Code, float, float, kPerRow ? kShortChainUnroll : kUnroll>(
      tile, operands, [](auto row) LW_INLINE_LAMBDA {
        return [row, scale = *row.scales, zero_point = *row.zero_points](auto step) LW_INLINE_LAMBDA {
          decltype(load(row.y, step)) x;
          if constexpr (std::is_same_v<Code, float>) {
            x = load(row.x, step);
          } else {
            x = to_float(load_extended(row.x, step));
          }
          x = kPerRow ? (x - zero_point) * scale : (x - load(row.zero_points, step)) * load(row.scales, step);
          store(row.y, x, step);
        };
      });
}

// a + b, rounded to odd so that rounding it again to F32 is right. Knuth's two-sum gives what the addition lost.
template <size_t N>
LW_INLINE Vec<double, N> odd_sum(Vec<double, N> a, Vec<double, N> b) {
  const auto sum = a + b;
  const auto b_part = sum - a;
  const auto lost = (a - (sum - b_part)) + (b - b_part);
  const auto toward_zero = bits_of(sum) + ((bits_of(sum) ^ bits_of(lost)) >> 63);
  return select(abs(lost) > 0, as<double>(toward_zero | 1), sum);
}

// Steps of F64 and of F32 cover different elements, so the differences wait in a buffer. They may not wait in the
// output, which could be the scales.
void dequantize_wide(const Tile& tile, const Operand* operands, const Params&) {
  constexpr size_t kBatch = 256;
  float differences[kBatch];
  for (size_t row = 0; row < tile.rows; ++row) {
    for (size_t first = 0; first < tile.columns; first += kBatch) {
      const size_t count = smaller(kBatch, tile.columns - first);
      float* y = operands[0].row<float>(row) + first;
      const double* q = operands[1].row<double>(row) + first;
      const float* scales = operands[2].row<float>(row) + first;
      const double* zero_points = operands[3].row<double>(row) + first;
      for_each_step<double>(count, [&](auto step) LW_INLINE_LAMBDA {
        store_as_float(differences, odd_sum(load(q, step), -load(zero_points, step)), step);
      });
      for_each_step<float>(
          count, [&](auto step) LW_INLINE_LAMBDA { store(y, load(differences, step) * load(scales, step), step); });
    }
  }
}

// Whether a trimmed build has codes that are stored, or computed, as this type.
constexpr bool has_codes_of(lw_datatype type) {
  if (type == lw_s8) return kKeptTypes.meets(TypeSet(lw_s8, lw_qs8, lw_s4));
  return type == lw_u8 ? kKeptTypes.meets(TypeSet(lw_u8, lw_qu8, lw_u4)) : kKeptTypes.has(type);
}

template <lw_convention kConvention>
constexpr void add_convention([[maybe_unused]] QuantizeKernels& table) {
  if constexpr (kQuantize.is_kept || kDynamicQuantize.is_kept) {
    for_types<lw_s8, lw_u8, lw_s16, lw_u16>([&](auto type) {
      if constexpr (has_codes_of(type)) {
        table.quantize[kConvention][type] = {quantize_elementwise<kConvention, Stored<type>>, nullptr,
                                             quantize_per_row<kConvention, Stored<type>>};
        if constexpr (kDivides<kConvention>)
          table.split_inverse[kConvention][type] = split_inverse<8 * sizeof(Stored<type>)>;
      }
    });
    // FP8 is not rounded to an integer, so it matters only whether the scale divides.
    constexpr lw_convention kAlike = kDivides<kConvention> ? lw_convention_onnx : lw_convention_pytorch;
    if constexpr (kKeptTypes.meets(kFloat8s)) {
      table.quantize[kConvention][lw_f32] = {quantize_elementwise<kAlike, float>, nullptr,
                                             quantize_per_row<kAlike, float>};
    }
    if constexpr (kConvention != lw_convention_multiplier) {
      table.quantize_wide[kConvention].elementwise = quantize_wide<kConvention>;
    }
    table.reciprocal = unary_kernel<Reciprocal, float>;
  }
}

constexpr QuantizeKernels make_table() {
  QuantizeKernels table{};
  add_convention<lw_convention_onnx>(table);
  add_convention<lw_convention_pytorch>(table);
  add_convention<lw_convention_tflite>(table);
  add_convention<lw_convention_multiplier>(table);
  for_types<lw_f32, lw_s8, lw_u8, lw_s16, lw_u16>([&](auto type) {
    if constexpr (kDequantize.is_kept && has_codes_of(type)) {
      table.dequantize[type] = {dequantize<Stored<type>, false>, nullptr, dequantize<Stored<type>, true>};
    }
  });
  if (kDequantize.is_kept) table.dequantize_wide.elementwise = dequantize_wide;
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    using Bounds = FiniteBounds<Stored<type>>;
    if constexpr (kDynamicQuantize.is_kept && (kIsVector || type == lw_f32)) {
      table.bounds[type] = reduction_of<Bounds>(Bounds::across_rows);
    }
  });
  return table;
}

}  // namespace

template <>
const QuantizeKernels& kernels() {
  static constexpr QuantizeKernels kTable = make_table();
  return kTable;
}

}  // namespace lanewise::LW_ISA
