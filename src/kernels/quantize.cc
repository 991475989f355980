// The kernels of quantize and dequantize.
#include "src/kernels/bounds.h"
#include "src/kernels/divisor.h"
#include "src/kernels/map.h"
#include "src/kernels/stored_type.h"
#include "src/math/exact.h"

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

// A function that applies one scale to many values.
template <lw_convention kConvention, class Code>
LW_INLINE auto scaler(float scale) {
  if constexpr (kDivides<kConvention> && std::is_integral_v<Code>) {
    return [divisor = Divisor<Code>(scale)](auto x) LW_INLINE_LAMBDA { return divisor.divide(x); };
  } else {
    return [scale](auto x) LW_INLINE_LAMBDA { return apply_scale<kConvention>(x, decltype(x)(scale)); };
  }
}

// Leaves the convention's rounding done, or ready for one to nearest even.
template <lw_convention kConvention, class V>
LW_INLINE V prepare_rounding(V x) {
  if constexpr (kConvention != lw_convention_tflite) return x;
  // Adding a whole half would round the float just below it up to 1.
  return round<Rounding::kTowardZero>(x + with_sign(V(0x1.fffffep-2f), x));
}

template <class V>
LW_INLINE V add_zero_point(V x, V zero_point) {
  zero_point = select(is_nan(zero_point), 0, zero_point);
  const V sum = x + zero_point;
  return select(is_nan(sum), zero_point, sum);
}

// Stores the codes of scaled values. The zero point is one number or a vector of them.
template <lw_convention kConvention, class Code, size_t N, class ZeroPoint, class Count>
LW_INLINE void store_codes(Code* y, F32<N> scaled, [[maybe_unused]] ZeroPoint zero_point, Step<N, Count> step) {
  if constexpr (std::is_same_v<Code, float>) {
    store(y, scaled, step);
  } else if constexpr (kConvention == lw_convention_multiplier) {
    store_saturated(y, round_to_int(add_zero_point(scaled, F32<N>(zero_point))), step);
  } else if constexpr (sizeof(Code) == 1 && std::is_same_v<ZeroPoint, int32_t>) {
    store_rounded_bytes(y, prepare_rounding<kConvention>(scaled), zero_point, step);
  } else {
    const F32<N> bounded = at_most(at_least(scaled, -kBeyondCodes), kBeyondCodes);
    store_saturated(y, round_bounded_to_int(prepare_rounding<kConvention>(bounded)) + zero_point, step);
  }
}

template <lw_convention kConvention>
using ZeroPointOf = std::conditional_t<kConvention == lw_convention_multiplier, float, int32_t>;

// start_row(x, scales, zero_points, y) gets the start of each row, and returns the body of that row's steps.
template <bool kPerRow, class In, class ZeroPoint, class Out, size_t kMost = kUnroll, class StartRow>
LW_INLINE void for_each_scaled_step(const Tile& tile, const Operand* operands, StartRow start_row) {
  const Operand target = operands[0], values = operands[1], scales = operands[2], zero_points = operands[3];
  const size_t rows = tile.rows, columns = tile.columns;
  const auto body_of = [&](size_t row) LW_INLINE_LAMBDA {
    return start_row(values.row<In>(row), scales.row<float>(row), zero_points.row<ZeroPoint>(row),
                     target.row<Out>(row));
  };
  // The commonest group gets a step of its own where it does not fill the usual one.
  constexpr size_t kGroup = 32;
  if constexpr (kPerRow && kGroup < kUnroll * kLanes<float>) {
    if (columns == kGroup) {
      for (size_t row = 0; row < rows; ++row) body_of(row)(Step<kGroup / kLanes<float>>{});
      return;
    }
  }
  for_each_row_step<float, kMost>(rows, columns, /*may_repeat=*/false, body_of);
}

template <lw_convention kConvention, class Code>
void quantize_elementwise(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<false, float, ZeroPointOf<kConvention>, Code>(
      tile, operands, [](auto* x, auto* scales, auto* zero_points, Code* y) LW_INLINE_LAMBDA {
        return [=](auto step) LW_INLINE_LAMBDA {
          const auto scaled = apply_scale<kConvention>(load(x, step), load(scales, step));
          store_codes<kConvention>(y, scaled, load(zero_points, step), step);
        };
      });
}

template <lw_convention kConvention, class Code>
void quantize_per_row(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<true, float, ZeroPointOf<kConvention>, Code>(
      tile, operands, [](auto* x, auto* scales, auto* zero_points, Code* y) LW_INLINE_LAMBDA {
        return [=, scale = scaler<kConvention, Code>(*scales), zero_point = *zero_points](auto step)
                   LW_INLINE_LAMBDA { store_codes<kConvention>(y, scale(load(x, step)), zero_point, step); };
      });
}

template <lw_convention kConvention>
void quantize_wide(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<false, float, float, int32_t, 1>(
      tile, operands, [](auto* x, auto* scales, auto* zero_points, int32_t* y) LW_INLINE_LAMBDA {
        return [=](auto step) LW_INLINE_LAMBDA {
          const auto scaled = apply_scale<kConvention>(load(x, step), load(scales, step));
          const auto rounded = round<Rounding::kNearestEven>(prepare_rounding<kConvention>(scaled));
          store(y, round_to_int(add_zero_point(rounded, load(zero_points, step))), step);
        };
      });
}

// Both terms are exact in F32, so their difference is rounded once.
template <class Code, bool kPerRow>
void dequantize(const Tile& tile, const Operand* operands, const Params&) {
  for_each_scaled_step<kPerRow, Code, float, float>(
      tile, operands, [](const Code* q, auto* scales, auto* zero_points, float* y) LW_INLINE_LAMBDA {
        return [=, scale = *scales, zero_point = *zero_points](auto step) LW_INLINE_LAMBDA {
          decltype(load(y, step)) x;
          if constexpr (std::is_same_v<Code, float>) {
            x = load(q, step);
          } else {
            x = to_float(load_extended(q, step));
          }
          store(y, kPerRow ? (x - zero_point) * scale : (x - load(zero_points, step)) * load(scales, step), step);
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
  if constexpr (keeps(OperatorName::quantize, OperatorName::dynamic_quantize)) {
    for_types<lw_s8, lw_u8, lw_s16, lw_u16>([&](auto type) {
      if constexpr (has_codes_of(type)) {
        table.quantize[kConvention][type] = {quantize_elementwise<kConvention, Stored<type>>, nullptr,
                                             quantize_per_row<kConvention, Stored<type>>};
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
    if constexpr (keeps(OperatorName::dequantize) && has_codes_of(type)) {
      table.dequantize[type] = {dequantize<Stored<type>, false>, nullptr, dequantize<Stored<type>, true>};
    }
  });
  if (keeps(OperatorName::dequantize)) table.dequantize_wide.elementwise = dequantize_wide;
  for_types<lw_f32, lw_f16, lw_bf16>([&](auto type) {
    using Bounds = FiniteBounds<Stored<type>>;
    if constexpr (keeps(OperatorName::dynamic_quantize) && (kIsVector || type == lw_f32)) {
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
