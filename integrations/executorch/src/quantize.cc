// quantized_decomposed's quantize and dequantize: by tensor, by channel and by token.
#include <algorithm>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

// What the forms of both operators share.
struct Conversion {
  enum Direction { kToCodes, kToReals } direction;
  int64_t min, max;
  ScalarType code_type;
  std::optional<ScalarType> real_type = std::nullopt;

  // Checks the arguments, and resizes the output. What is refused here goes to the stock kernel, which aborts the
  // process on a bad argument.
  bool prepare(const StridedTensor& in, Output& out) const {
    const lw_datatype codes = direction == kToCodes ? out.type : in.type;
    const lw_datatype reals = direction == kToCodes ? in.type : out.type;
    return is_integer(codes) && codes != lw_s64 && codes == datatype_of(code_type) && Constant::of(min, codes) &&
           Constant::of(max, codes) && (reals == lw_f32 || reals == lw_f16) &&
           (!real_type || datatype_of(*real_type) == reals) && out.resize(in);
  }

  bool allows(int64_t zero_point) const { return min <= zero_point && zero_point <= max; }

  bool run(lw_policy policy, size_t axis, const StridedTensor& in, const float* scales, const int32_t* zero_points,
           const StridedTensor& out) const {
    const lw_scheme scheme = {policy, static_cast<int>(axis), 0, lw_f32, lw_s32};
    const lw_tensor x = in.tensor(), y = out.tensor();
    const lw_range range = {static_cast<double>(min), static_cast<double>(max)};
    return succeeded(direction == kToCodes
                         ? lw_run_quantize_nd(&scheme, lw_convention_pytorch, &x, nullptr, scales, zero_points, &y,
                                              &range, 0, &kThreads)
                         : lw_run_dequantize_nd(&scheme, &x, nullptr, scales, zero_points, &y, 0, &kThreads));
  }

  bool by_tensor(const StridedTensor& in, double scale, int64_t zero_point, Output& out) const {
    const auto narrow_scale = static_cast<float>(scale);
    const auto narrow_zero_point = static_cast<int32_t>(zero_point);
    return allows(zero_point) && prepare(in, out) && run(lw_per_tensor, 0, in, &narrow_scale, &narrow_zero_point, out);
  }

  bool by_tensor(const StridedTensor& in, const StridedTensor& scale, const StridedTensor& zero_point,
                 Output& out) const {
    return scale.type == lw_f64 && scale.count() == 1 && zero_point.type == lw_s64 && zero_point.count() == 1 &&
           by_tensor(in, scale.element<double>(0), zero_point.element<int64_t>(0), out);
  }

  // Scales come as F64 and zero points as S64, and Lanewise wants F32 and S32. A kernel may not allocate, so they are
  // narrowed on the stack, some channels at a time.
  bool along(size_t axis, const StridedTensor& in, const StridedTensor& scales,
             const std::optional<StridedTensor>& zero_points, const StridedTensor& out) const {
    constexpr size_t kChannelsAtOnce = 512;
    const size_t channels = in.dims[axis];
    const auto holds = [&](const StridedTensor& list, lw_datatype type) {
      return list.type == type && list.count() == channels && list.is_row_major();
    };
    const bool has_f32_scales = direction == kToReals && holds(scales, lw_f32);
    if ((!has_f32_scales && !holds(scales, lw_f64)) || (zero_points && !holds(*zero_points, lw_s64))) return false;
    float narrow_scales[kChannelsAtOnce];
    int32_t narrow_zero_points[kChannelsAtOnce];
    for (size_t start = 0; start < channels; start += kChannelsAtOnce) {
      const size_t length = std::min(kChannelsAtOnce, channels - start);
      for (size_t i = 0; i < length; i++) {
        const int64_t zero_point = zero_points ? zero_points->element<int64_t>(start + i) : 0;
        if (!allows(zero_point)) return false;
        narrow_zero_points[i] = zero_point;
        narrow_scales[i] = has_f32_scales ? scales.element<float>(start + i) : scales.element<double>(start + i);
      }
      if (!run(lw_per_channel, axis, in.sliced(axis, start, length), narrow_scales, narrow_zero_points,
               out.sliced(axis, start, length))) {
        return false;
      }
    }
    return true;
  }

  bool by_channel(const StridedTensor& in, const StridedTensor& scales, const std::optional<StridedTensor>& zero_points,
                  int64_t dim, Output& out) const {
    const auto axis = in.axis(dim);
    return axis && prepare(in, out) && along(*axis, in, scales, zero_points, out);
  }

  // A token is a row along the last axis. So this is a conversion by channel, along axis 0 of the matrix of all rows.
  bool by_token(const StridedTensor& in, const StridedTensor& scales, const StridedTensor& zero_points,
                Output& out) const {
    if (in.rank == 0 || !prepare(in, out)) return false;
    const size_t width = in.dims[in.rank - 1];
    const Shape matrix = {2, {in.count() / width, width}};
    return along(0, in.reshaped(matrix), scales, zero_points, out.reshaped(matrix));
  }
};

template <typename Scale, typename ZeroPoint>
bool quantize_tensor(const StridedTensor& in, const Scale& scale, const ZeroPoint& zero_point, int64_t min, int64_t max,
                     ScalarType codes, Output out) {
  return Conversion{Conversion::kToCodes, min, max, codes}.by_tensor(in, scale, zero_point, out);
}

template <typename Scale, typename ZeroPoint>
bool dequantize_tensor(const StridedTensor& in, const Scale& scale, const ZeroPoint& zero_point, int64_t min,
                       int64_t max, ScalarType codes, std::optional<ScalarType> reals, Output out) {
  return Conversion{Conversion::kToReals, min, max, codes, reals}.by_tensor(in, scale, zero_point, out);
}

bool quantize_channels(const StridedTensor& in, const StridedTensor& scales, const StridedTensor& zero_points,
                       int64_t dim, int64_t min, int64_t max, ScalarType codes, Output out) {
  return Conversion{Conversion::kToCodes, min, max, codes}.by_channel(in, scales, zero_points, dim, out);
}

bool dequantize_channels(const StridedTensor& in, const StridedTensor& scales,
                         const std::optional<StridedTensor>& zero_points, int64_t dim, int64_t min, int64_t max,
                         ScalarType codes, std::optional<ScalarType> reals, Output out) {
  return Conversion{Conversion::kToReals, min, max, codes, reals}.by_channel(in, scales, zero_points, dim, out);
}

bool quantize_tokens(const StridedTensor& in, const StridedTensor& scales, const StridedTensor& zero_points,
                     int64_t min, int64_t max, ScalarType codes, Output out) {
  return Conversion{Conversion::kToCodes, min, max, codes}.by_token(in, scales, zero_points, out);
}

bool dequantize_tokens(const StridedTensor& in, const StridedTensor& scales, const StridedTensor& zero_points,
                       int64_t min, int64_t max, ScalarType codes, ScalarType reals, Output out) {
  return Conversion{Conversion::kToReals, min, max, codes, reals}.by_token(in, scales, zero_points, out);
}

constexpr Operator kQuantizeRows[] = {
    row<quantize_tensor<double, int64_t>>("quantized_decomposed::quantize_per_tensor.out", kScalarLoop,
                                          input_is_permuted),
    row<quantize_tensor<StridedTensor, StridedTensor>>("quantized_decomposed::quantize_per_tensor.Tensor_out",
                                                       kScalarLoop, input_is_permuted),
    row<quantize_channels>("quantized_decomposed::quantize_per_channel.out", kScalarLoop, input_is_permuted),
    row<quantize_tokens>("quantized_decomposed::quantize_per_token.out", kScalarLoop),
    row<dequantize_tensor<double, int64_t>>("quantized_decomposed::dequantize_per_tensor.out", {32768},
                                            input_is_permuted),
    row<dequantize_tensor<StridedTensor, StridedTensor>>("quantized_decomposed::dequantize_per_tensor.Tensor_out",
                                                         {32768}, input_is_permuted),
    row<dequantize_channels>("quantized_decomposed::dequantize_per_channel.out", {4096}, input_is_permuted),
    row<dequantize_tokens>("quantized_decomposed::dequantize_per_token.out", {4096}),
};

}  // namespace

constexpr Operators kQuantize = kQuantizeRows;

}  // namespace lanewise::et
