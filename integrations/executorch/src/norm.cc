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

// A layer norm over `axis` and the later axes. mean and rstd have the input's rank, with dimensions of 1 there.
struct LayerNorm {
  size_t axis;
  const void* weight;
  const void* bias;
  float epsilon;

  bool run_with_dense_statistics(const StridedTensor& in, const StridedTensor& out, void* mean, void* rstd) const {
    const lw_tensor x = in.tensor(), y = out.tensor();
    return succeeded(lw_run_norm_nd(lw_norm_layer, &x, axis, in.type, weight, bias, &y, static_cast<float*>(mean),
                                    static_cast<float*>(rstd), epsilon, 0, &kThreads));
  }

  // Lanewise writes the statistics as dense F32. Any others pass through the stack, a block of rows at a time.
  bool run(const StridedTensor& in, const StridedTensor& out, const StridedTensor& mean,
           const StridedTensor& rstd) const {
    constexpr size_t kBlock = 512;
    if (in.type == lw_f32 && mean.is_row_major() && rstd.is_row_major()) {
      return run_with_dense_statistics(in, out, mean.data, rstd.data);
    }
    const size_t rows = mean.count();
    if (rows <= kBlock) return run_block<kBlock>(in, out, mean, rstd);
    size_t outer = 0;
    while (mean.dims[outer] == 1) outer++;
    const size_t size = mean.dims[outer], step = std::max<size_t>(1, kBlock / (rows / size));
    for (size_t start = 0; start < size; start += step) {
      const auto part = [&](const StridedTensor& view) {
        return view.sliced(outer, start, std::min(step, size - start));
      };
      if (!run(part(in), part(out), part(mean), part(rstd))) return false;
    }
    return true;
  }

  // Out of line, so that the recursion above does not hold these arrays at every level.
  template <size_t Rows>
  [[gnu::noinline]] bool run_block(const StridedTensor& in, const StridedTensor& out, const StridedTensor& mean,
                                   const StridedTensor& rstd) const {
    float means[Rows], rstds[Rows];
    return run_with_dense_statistics(in, out, means, rstds) && run_copy({mean, lw_f32, means}, mean) &&
           run_copy({rstd, lw_f32, rstds}, rstd);
  }
};

bool is_parameter(const std::optional<StridedTensor>& parameter, const Shape& shape, lw_datatype type) {
  return !parameter || (*parameter == shape && parameter->type == type && parameter->is_row_major());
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
  const LayerNorm norm = {axis, weight ? weight->data : nullptr, bias ? bias->data : nullptr,
                          static_cast<float>(epsilon)};
  return is_parameter(weight, *row, in.type) && is_parameter(bias, *row, in.type) &&
         resize_outputs(in, statistics, out, mean, rstd) && norm.run(in, out, mean, rstd);
}

// A layer norm of each group of channels, whose weight and bias go by channel and so take passes of their own.
bool group_norm(const StridedTensor& in, const std::optional<StridedTensor>& weight,
                const std::optional<StridedTensor>& bias, int64_t batch, int64_t channels, int64_t pixels,
                int64_t groups, double epsilon, Output out, Output mean, Output rstd) {
  const int64_t sizes[] = {batch, channels, pixels, groups};
  if (!Shape::of(sizes) || in.rank < 2 || in.rank == LW_MAX_RANK || channels % groups != 0) return false;
  const size_t n = batch, c = channels, g = groups;
  if (in.dims[0] != n || in.dims[1] != c || in.count() / n / c != static_cast<size_t>(pixels) ||
      !is_parameter(weight, {1, {c}}, in.type) || !is_parameter(bias, {1, {c}}, in.type) ||
      !resize_outputs(in, {2, {n, g}}, out, mean, rstd)) {
    return false;
  }
  const auto padded = [](StridedTensor view, size_t rank) {
    while (view.rank < rank) view = view.with_axis(view.rank);
    return view;
  };
  const LayerNorm norm = {2, nullptr, nullptr, static_cast<float>(epsilon)};
  return norm.run(in.split(1, g), out.split(1, g), padded(mean, in.rank + 1), padded(rstd, in.rank + 1)) &&
         (!weight || run_binary(lw_binary_multiply, out, padded(*weight, in.rank - 1), out)) &&
         (!bias || run_binary(lw_binary_add, out, padded(*bias, in.rank - 1), out));
}

// Lanewise takes a row at a time. The stock kernel runs short strided rows side by side, which is faster.
bool has_long_rows(Stack stack) {
  const StridedTensor in(stack[0]->toTensor());
  const auto axis = in.axis(stack[1]->toInt());
  return axis && in.dims[*axis] >= 16;
}

constexpr Operator kRows[] = {
    row<softmax<0>>("aten::_softmax.out", kSlowLoop),
    row<softmax<LW_FLAG_LOG_SOFTMAX>>("aten::_log_softmax.out", kScalarLoop.only_if(has_long_rows)),
    row<layer_norm>("aten::native_layer_norm.out", {4096}),
    row<group_norm>("aten::native_group_norm.out", {4096}),
};

}  // namespace

const Operators kNorm = kRows;

}  // namespace lanewise::et
