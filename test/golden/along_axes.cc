// Cases of the reductions, softmax and the norms.
#include <algorithm>
#include <string>
#include <utility>

#include "test/golden/families.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

// A shape, and those of its axes along which the elements of a row are combined.
class Rows {
 public:
  explicit Rows(Dims dims) : dims_(std::move(dims)), in_row_(std::max<size_t>(dims_.size(), 1)) {}

  const Dims& dims() const { return dims_; }
  void add_axis(size_t axis) { in_row_[axis] = true; }
  bool has_axis(size_t axis) const { return in_row_[axis]; }

  // A tensor of one value a row, with size 1 along the rows' axes. In its file it may lack those axes.
  Tensor per_row(const char* role, const Tensor& tensor) const {
    Dims with_ones, kept;
    for (size_t axis = 0; axis < dims_.size(); axis++) {
      with_ones.push_back(in_row_[axis] ? 1 : dims_[axis]);
      if (!in_row_[axis]) kept.push_back(dims_[axis]);
    }
    if (tensor.dims() != kept) require_shape(role, tensor, with_ones);
    return tensor.view(with_ones);
  }

  Computation compute(const GoldenCase& golden, const Calls& calls, const Tensor& input,
                      const std::vector<Golden>& goldens) const {
    const Dims tile = read_tile(golden, dims_);
    for (size_t axis = 0; axis < dims_.size(); axis++) {
      if (in_row_[axis] && tile[axis] < dims_[axis]) golden.fields["tile"].refuse("must hold whole rows");
    }
    return in_tiles(calls, {input}, goldens, dims_, tile);
  }

 private:
  Dims dims_;
  std::vector<bool> in_row_;
};

// The input and the output of softmax or a norm. With no axis they are seen as [batch, channels].
struct RowTensors {
  RowTensors(const GoldenCase& golden, const Field& parameters)
      : input(golden.tensor("input")), output(golden.tensor("output")) {
    require_shape("output", output, input.dims());
    if (const std::optional<Field> field = parameters.find("axis")) {
      axis = read_axis(*field, input.dims());
    } else {
      input = input.view(matrix_of(input.dims()));
      output = output.view(input.dims());
    }
  }

  // lw_reshape_softmax_nd or lw_reshape_norm_nd, as a step.
  auto reshape_by(decltype(&lw_reshape_norm_nd) call) const {
    return [call, along = static_cast<int>(axis)](lw_operator_t op, const Calls::Tensors& t) {
      return call(op, t[0].layout().get(), along, t[1].layout().get());
    };
  }

  Tensor input, output;
  size_t axis = 1;
};

// Adds the goldens of a norm's statistic, if the case has it, and returns its place among the operator's tensors.
std::optional<size_t> add_statistic(const GoldenCase& golden, const char* role, const Rows& rows,
                                    std::vector<Golden>& goldens) {
  const std::optional<Tensor> tensor = golden.optional_tensor(role);
  if (!tensor) return std::nullopt;
  if (!golden.fields["parameters"].find("axis")) throw io::Error(std::string(role) + " needs parameters.axis");
  if (tensor->type() != lw_f32) throw io::Error(std::string(role) + " must be f32");
  if (golden.fields.find("tile")) golden.fields["tile"].refuse(std::string("cannot cut ") + role + ", which is dense");
  goldens.push_back({role, rows.per_row(role, *tensor)});
  return goldens.size();
}

}  // namespace

Computation prepare_reduction(const GoldenCase& golden, const Field& parameters, lw_reduce_kind kind) {
  golden.fields["tensors"].allow_only({"input", "output"});
  parameters.allow_only({"axes"});
  const Tensor input = golden.tensor("input");
  Rows rows(input.dims());
  for (const Field& field : parameters["axes"].list()) {
    const size_t axis = read_axis(field, input.dims());
    if (rows.has_axis(axis)) field.refuse("repeats an axis");
    rows.add_axis(axis);
  }
  const Tensor output = rows.per_row("output", golden.tensor("output"));

  Calls calls;
  calls.create = [=](lw_operator_t* op_out) {
    return lw_create_reduce_nd(kind, input.format(), output.format(), 0, op_out);
  };
  calls.reshape = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_reshape_reduce_nd(op, t[0].layout().get(), t[1].layout().get());
  };
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_reduce_nd(op, t[0].data(), t[1].data());
  };
  return rows.compute(golden, calls, input, {{"output", output}});
}

Computation prepare_softmax(const GoldenCase& golden, const Field& parameters, uint32_t log_flag) {
  golden.fields["tensors"].allow_only({"input", "output"});
  parameters.allow_only({"axis", "input_multiplier", "zero_masked_rows"});
  const auto multiplier = static_cast<float>(parameters.number_or("input_multiplier", 1));
  const uint32_t flags = log_flag | read_flag(parameters, "zero_masked_rows", LW_FLAG_ZERO_MASKED_ROWS);
  const RowTensors tensors(golden, parameters);
  Rows rows(tensors.input.dims());
  rows.add_axis(tensors.axis);

  Calls calls;
  calls.create = [=](lw_operator_t* op_out) {
    return lw_create_softmax_nd(tensors.input.format(), tensors.output.format(), multiplier, flags, op_out);
  };
  calls.reshape = tensors.reshape_by(lw_reshape_softmax_nd);
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_softmax_nd(op, t[0].data(), t[1].data());
  };
  return rows.compute(golden, calls, tensors.input, {{"output", tensors.output}});
}

Computation prepare_norm(const GoldenCase& golden, const Field& parameters, lw_norm_kind kind) {
  golden.fields["tensors"].allow_only({"input", "weight", "bias", "output", "mean", "inverse_deviation"});
  parameters.allow_only({"axis", "epsilon"});
  const auto epsilon = static_cast<float>(parameters["epsilon"].number());
  const RowTensors tensors(golden, parameters);
  Rows rows(tensors.input.dims());
  Dims row;
  for (size_t axis = tensors.axis; axis < rows.dims().size(); axis++) {
    rows.add_axis(axis);
    row.push_back(rows.dims()[axis]);
  }
  const std::optional<Tensor> weight = golden.optional_tensor("weight");
  const std::optional<Tensor> bias = golden.optional_tensor("bias");
  if (weight) require_shape("weight", *weight, row);
  if (bias) require_shape("bias", *bias, row);
  if (weight && bias && weight->type() != bias->type()) throw io::Error("weight and bias must have one type");
  const std::optional<Tensor>& either = weight ? weight : bias;
  std::vector<Golden> goldens{{"output", tensors.output}};
  const std::optional<size_t> mean = add_statistic(golden, "mean", rows, goldens);
  const std::optional<size_t> inverse_deviation = add_statistic(golden, "inverse_deviation", rows, goldens);

  Calls calls;
  calls.create = [=, type = either ? either->type() : lw_f32](lw_operator_t* op_out) {
    return lw_create_norm_nd(kind, tensors.input.format(), type, tensors.output.format(), epsilon, 0, op_out);
  };
  calls.reshape = tensors.reshape_by(lw_reshape_norm_nd);
  calls.setup = [=](lw_operator_t op, const Calls::Tensors& t) {
    const auto floats = [&](std::optional<size_t> place) {
      return place ? static_cast<float*>(t[*place].data()) : nullptr;
    };
    return lw_setup_norm_nd(op, t[0].data(), weight ? weight->data() : nullptr, bias ? bias->data() : nullptr,
                            t[1].data(), floats(mean), floats(inverse_deviation));
  };
  return rows.compute(golden, calls, tensors.input, goldens);
}

}  // namespace lanewise::test
