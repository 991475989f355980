// Operators that are a short formula, which a fused graph computes in one pass.
#include <cmath>

#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"
#include "lanewise.hpp"

namespace lanewise::et {
namespace {

// A graph, with the views that its inputs stand for.
class Formula {
 public:
  // The view must outlive the formula.
  lw::Value input(const View& view) {
    inputs_[graph_.get().input_count] = view.tensor();
    return graph_.input(view.type);
  }

  bool store(lw::Value result, const View& out) {
    graph_.output(result, out.type);
    const lw_graph graph = graph_.get();
    const lw_tensor output = out.tensor();
    return succeeded(lw_run_fused_nd(&graph, inputs_, &output, 0, &kThreads));
  }

 private:
  lw::Graph graph_;
  lw_tensor inputs_[LW_MAX_GRAPH_TENSORS];
};

bool glu(const View& in, int64_t dim, Output out) {
  const auto axis = in.axis(dim);
  if (!axis || in.dims[*axis] % 2 != 0 || !is_float(in.type) || out.type != in.type) return false;
  const size_t half = in.dims[*axis] / 2;
  const View values = in.sliced(*axis, 0, half), gates = in.sliced(*axis, half, half);
  Formula formula;
  return out.resize(values) && formula.store(formula.input(values) * sigmoid(formula.input(gates)), out);
}

bool is_infinite(const View& in, Output out) {
  Formula formula;
  return is_float(in.type) && out.type == lw_bool && out.resize(in) &&
         formula.store(abs(formula.input(in)) == HUGE_VALF, out);
}

// At inference the last two outputs, which would hold the batch's statistics, are empty.
bool batch_norm(const View& in, std::optional<View> weight, std::optional<View> bias, View mean, View variance,
                double /*momentum*/, double epsilon, Output out, Output batch_mean, Output batch_rstd) {
  const auto line_up_with_channels = [&](View& list) {
    if (list.type != in.type || list != Shape{1, {in.dims[1]}}) return false;
    list = list.padded_to(in.rank - 1);
    return true;
  };
  const auto is_empty = [&](const Output& unused) {
    return unused.type == in.type && unused.original().dim() == 1 && unused.original().numel() == 0;
  };
  if (in.rank < 2 || !is_float(in.type) || out.type != in.type || !is_empty(batch_mean) || !is_empty(batch_rstd) ||
      !line_up_with_channels(mean) || !line_up_with_channels(variance) || (weight && !line_up_with_channels(*weight)) ||
      (bias && !line_up_with_channels(*bias)) || !out.resize(in)) {
    return false;
  }
  Formula formula;
  lw::Value scale = rsqrt(formula.input(variance) + static_cast<float>(epsilon));
  if (weight) scale = scale * formula.input(*weight);
  const lw::Value centred = formula.input(in) - formula.input(mean);
  return formula.store(bias ? fma(centred, scale, formula.input(*bias)) : centred * scale, out);
}

// The stock kernel is faster where its loop over the pixels is vectorised, which it is for F32 images.
bool is_not_f32_image(Stack stack) {
  const Tensor& in = stack[0]->toTensor();
  return in.scalar_type() != ScalarType::Float || in.dim() == 2;
}

constexpr Operator kRows[] = {
    row<glu>("aten::glu.out", kCallPerElement),
    row<is_infinite>("aten::isinf.out", kScalarLoop),
    row<batch_norm>("aten::_native_batch_norm_legit_no_training.out", kVectorLoop.only_if(is_not_f32_image)),
};

}  // namespace

const Operators kFused = kRows;

}  // namespace lanewise::et
