// Operators that choose each element from one of their inputs.
#include "integrations/executorch/src/operator.h"
#include "integrations/executorch/src/run.h"

namespace lanewise::et {
namespace {

bool where(const StridedTensor& condition, const StridedTensor& a, const StridedTensor& b, Output out) {
  Shape shape = condition;
  if (condition.type != lw_bool || a.type != out.type || b.type != out.type || !shape.broadcast_with(a) ||
      !shape.broadcast_with(b) || !out.resize(shape)) {
    return false;
  }
  const lw_tensor mask = condition.tensor(), chosen = a.tensor(), other = b.tensor(), result = out.tensor();
  return succeeded(lw_run_select_nd(&mask, &chosen, &other, &result, 0, &kThreads));
}

bool masked_fill(const StridedTensor& in, const StridedTensor& mask, Scalar value, Output out) {
  const auto constant = Constant::of(value, in.type);
  return constant && where(mask, constant->strided(), in, out);
}

bool clamp_to_tensors(const StridedTensor& in, const std::optional<StridedTensor>& min,
                      const std::optional<StridedTensor>& max, Output out) {
  Shape shape = in;
  const auto fits = [&](const std::optional<StridedTensor>& limit) {
    return !limit || (limit->type == in.type && shape.broadcast_with(*limit));
  };
  if ((!min && !max) || in.type == lw_bool || out.type != in.type || !fits(min) || !fits(max) || !out.resize(shape)) {
    return false;
  }
  if (!min) return run_binary(lw_binary_minimum, in, *max, out);

  return run_binary(lw_binary_maximum, in, *min, out) && (!max || run_binary(lw_binary_minimum, out, *max, out));
}

constexpr Operator kSelectRows[] = {
    elementwise<where>("aten::where.self_out", {256}),
    elementwise<masked_fill>("aten::masked_fill.Scalar_out", kScalarLoop),
    elementwise<clamp_to_tensors>("aten::clamp.Tensor_out", kScalarLoop),
};

}  // namespace

constexpr Operators kSelect = kSelectRows;

}  // namespace lanewise::et
