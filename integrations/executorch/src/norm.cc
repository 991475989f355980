// Softmax and the norms.
#include <algorithm>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

template <uint32_t Flags>
bool softmax(const StridedTensor& in, int64_t dim, bool half_to_float, Output out) {
  const auto axis = in.axis(dim);
  if (!axis || half_to_float || !is_float(in.type) || out.type != in.type || !out.resize(in)) return false;
  const lw_tensor x = in.tensor(), y = out.tensor();
  return succeeded(lw_run_softmax_nd(&x, *axis, &y, 1, Flags, &kThreads));
}

// Both norms see their tensors as [outer, inner, ...]. Each pair of the first two indices is a row to normalize, and
// has one F32 mean and one inverse deviation.
bool run_norm(const StridedTensor& in, const void* weight, const void* bias, double epsilon, const StridedTensor& out,
              const StridedTensor& mean, const StridedTensor& rstd) {
  const lw_tensor x = in.tensor(), y = out.tensor();
  return succeeded(lw_run_norm_nd(lw_norm_layer, &x, 2, in.type, weight, bias, &y, reinterpret_cast<float*>(mean.data),
                                  reinterpret_cast<float*>(rstd.data), static_cast<float>(epsilon), 0, &kThreads));
}

// Calls normalize(in, out, F32 mean, F32 rstd) until all rows are done. ExecuTorch wants the statistics in the input's
// type, and a kernel may not allocate, so for F16 and BF16 they go through the stack, some rows at a time.
template <typename Normalize>
bool with_f32_statistics(const StridedTensor& in, const StridedTensor& out, const StridedTensor& mean,
                         const StridedTensor& rstd, Normalize normalize) {
  if (in.type == lw_f32) return normalize(in, out, mean, rstd);
  constexpr size_t kRowsAtOnce = 512;
  float means[kRowsAtOnce], rstds[kRowsAtOnce];
  const size_t outer = in.dims[0], at_once = kRowsAtOnce / in.dims[1];
  if (at_once == 0) return false;
  for (size_t start = 0; start < outer; start += at_once) {
    const auto some = [&](const StridedTensor& all) { return all.sliced(0, start, std::min(at_once, outer - start)); };
    const StridedTensor f32_mean(some(mean), lw_f32, means), f32_rstd(some(rstd), lw_f32, rstds);
    if (!normalize(some(in), some(out), f32_mean, f32_rstd) || !run_copy(f32_mean, some(mean)) ||
        !run_copy(f32_rstd, some(rstd))) {
      return false;
    }
  }
  return true;
}

bool is_parameter(const std::optional<StridedTensor>& parameter, const Shape& shape, lw_datatype type) {
  return !parameter || (*parameter == shape && parameter->type == type);
}

bool resize_outputs(const StridedTensor& in, const Shape& statistics, Output& out, Output& mean, Output& rstd) {
  return is_float(in.type) && out.type == in.type && mean.type == in.type && rstd.type == in.type && out.resize(in) &&
         mean.resize(statistics) && rstd.resize(statistics);
}

bool layer_norm(const StridedTensor& in, Integers normalized_shape, const std::optional<StridedTensor>& weight,
                const std::optional<StridedTensor>& bias, double epsilon, Output out, Output mean, Output rstd) {
  const auto row = Shape::of(normalized_shape);
  if (!row || row->rank == 0 || row->rank > in.rank) return false;
  const size_t axis = in.rank - row->rank;
  Shape statistics = in;
  for (size_t i = axis; i < in.rank; i++) {
    if (in.dims[i] != row->dims[i - axis]) return false;
    statistics.dims[i] = 1;
  }
  if (!is_parameter(weight, *row, in.type) || !is_parameter(bias, *row, in.type) ||
      !resize_outputs(in, statistics, out, mean, rstd)) {
    return false;
  }
  const Shape rows = {3, {statistics.count(), 1, row->count()}}, one_each = {1, {statistics.count()}};
  const auto normalize = [&](const auto& x, const auto& y, const auto& f32_mean, const auto& f32_rstd) {
    return run_norm(x, weight ? weight->data : nullptr, bias ? bias->data : nullptr, epsilon, y, f32_mean, f32_rstd);
  };
  return with_f32_statistics(in.reshaped(rows), out.reshaped(rows), mean.reshaped(one_each), rstd.reshaped(one_each),
                             normalize);
}

// normalized * weight + bias
constexpr lw_node kAffine[] = {input_node(0), input_node(1), input_node(2), {lw_node_fma, 0, 0, 1, 2, {}}};

// (x - mean) * rstd * weight + bias
constexpr lw_node kNormalizedAffine[] = {
    input_node(0),
    input_node(1),
    input_node(2),
    input_node(3),
    input_node(4),
    {lw_node_binary, lw_binary_subtract, 0, 1, 0, {}},
    {lw_node_binary, lw_binary_multiply, 5, 2, 0, {}},
    {lw_node_fma, 0, 6, 3, 4, {}},
};

// A layer norm of each group of channels. Lanewise's norm takes a weight for each element of a row, and these go by
// channel, so a second trip over the tensor applies them.
bool group_norm(const StridedTensor& in, const std::optional<StridedTensor>& weight,
                const std::optional<StridedTensor>& bias, int64_t batch, int64_t channels, int64_t pixels,
                int64_t groups, double epsilon, Output out, Output mean, Output rstd) {
  const int64_t sizes[] = {batch, channels, pixels, groups};
  if (!Shape::of(sizes) || in.rank < 2 || channels % groups != 0) return false;
  const size_t n = batch, c = channels, g = groups;
  if (in.dims[0] != n || in.dims[1] != c || in.count() / n / c != static_cast<size_t>(pixels) ||
      !is_parameter(weight, {1, {c}}, in.type) || !is_parameter(bias, {1, {c}}, in.type) ||
      !resize_outputs(in, {2, {n, g}}, out, mean, rstd)) {
    return false;
  }
  const Shape grouped = {4, {n, g, c / g, static_cast<size_t>(pixels)}}, by_group = {4, {n, g, 1, 1}},
              by_channel = {3, {g, c / g, 1}};
  const Constant one = *Constant::of(1, in.type), zero = *Constant::of(-0.0, in.type);  // Adding +0 would change a -0.
  const StridedTensor w = weight ? weight->reshaped(by_channel) : one.strided(),
                      b = bias ? bias->reshaped(by_channel) : zero.strided();
  const auto normalize = [&](const auto& x, const auto& y, const auto& f32_mean, const auto& f32_rstd) {
    if (!run_norm(x, nullptr, nullptr, epsilon, y, f32_mean, f32_rstd)) return false;
    if (!weight && !bias) return true;
    // An F16 or BF16 y is already rounded, and a bias may cancel all of it but that error. So they start again from x.
    return in.type == lw_f32 ? run_fused(kAffine, y, y, w, b)
                             : run_fused(kNormalizedAffine, y, x, f32_mean, f32_rstd, w, b);
  };
  return with_f32_statistics(in.reshaped(grouped), out.reshaped(grouped), mean.reshaped(by_group),
                             rstd.reshaped(by_group), normalize);
}

// On short rows the stock log_softmax is faster: it runs several side by side, where Lanewise runs one at a time.
bool has_long_rows(Stack stack) {
  const StridedTensor in(stack[0]->toTensor());
  const auto axis = in.axis(stack[1]->toInt());
  return axis && in.dims[*axis] >= 16;
}

constexpr Operator kNormRows[] = {
    row<softmax<0>>("aten::_softmax.out", kSlowLoop, all_channels_last),
    row<softmax<LW_FLAG_LOG_SOFTMAX>>("aten::_log_softmax.out", kScalarLoop.only_if(has_long_rows),
                                      input_is_channels_last),
    row<layer_norm>("aten::native_layer_norm.out", {4096}),
    row<group_norm>("aten::native_group_norm.out", {4096}),
};

}  // namespace

constexpr Operators kNorm = kNormRows;

}  // namespace lanewise::et
