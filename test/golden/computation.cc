#include "test/golden/computation.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "test/support/operator.h"
#include "test/support/quantizer.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

using Outputs = std::vector<Tensor>;

template <typename T>
const T* pointer_to(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

void require_shape(const char* role, const Tensor& tensor, const Dims& dims) {
  if (tensor.dims() != dims)
    throw io::Error(role + (" has shape " + describe(tensor.dims())) + ", not " + describe(dims));
}

void require_success(lw_status status) {
  if (status != lw_status_success) throw io::Error(lw_last_error());
}

std::optional<lw_range> read_range(const Field& parameters) {
  const std::optional<Field> range = parameters.find("output_range");
  if (!range) return std::nullopt;
  range->allow_only({"min", "max"});
  return lw_range{range->number_or("min", -INFINITY), range->number_or("max", INFINITY)};
}

uint32_t read_flag(const Field& parameters, const char* key, uint32_t flag) {
  const std::optional<Field> field = parameters.find(key);
  return field && field->boolean() ? flag : 0;
}

// The whole shape, if the case has no tile.
Dims read_tile(const GoldenCase& golden, const Dims& dims) {
  const std::optional<Field> field = golden.fields.find("tile");
  Dims tile = field ? field->sizes(1) : dims;
  if (tile.size() != dims.size()) field->refuse("must have one size for each dimension of " + describe(dims));
  return tile;
}

// The operators that take [batch_size, channels], which differ only in these calls.
struct RowCalls {
  std::function<lw_status(lw_format input, lw_format output, lw_operator_t* op_out)> create;
  decltype(&lw_reshape_unary_nc) reshape;
  std::function<lw_status(lw_operator_t op, const void* input, void* output)> setup;
};

size_t channels_of(const Tensor& tensor) { return tensor.dims().empty() ? 1 : tensor.dims().back(); }

Computation prepare_rows(const GoldenCase& golden, const RowCalls& calls) {
  const Tensor input = golden.tensor("input");
  const Tensor output = golden.tensor("output");
  require_shape("output", output, input.dims());
  const size_t channels = channels_of(input);
  const Dims matrix{input.size() / std::max<size_t>(channels, 1), channels};
  const Dims tile = read_tile(golden, matrix);
  if (calls.reshape != lw_reshape_unary_nc && tile[1] < channels) golden.fields["tile"].refuse("must hold whole rows");

  const auto compute = [=](const Outputs& outputs, const Runner& run) {
    Operator op;
    lw_status status = calls.create(input.format(), output.format(), op.out());
    const Tensor from = input.view(matrix);
    const Tensor to = outputs[0].view(matrix);
    for (const auto& [start, extent] : tiles_of(matrix, tile)) {
      if (status == lw_status_success) status = calls.reshape(op, extent[0], extent[1], channels, channels);
      if (status != lw_status_success) break;
      status = calls.setup(op, from.slice(start, extent).data(), to.slice(start, extent).data());
      if (status == lw_status_success) status = run(op);
    }
    return status;
  };
  return {{{"output", output}}, compute};
}

std::optional<lw_unary_params> read_unary_params(lw_unary_kind kind, const Field& parameters) {
  std::vector<std::string> keys{"output_range", "saturate"};
  const auto read = [&](const char* key, std::optional<double> fallback = std::nullopt) {
    keys.emplace_back(key);
    return static_cast<float>(fallback ? parameters.number_or(key, *fallback) : parameters[key].number());
  };
  lw_unary_params params{};
  if (kind == lw_unary_clamp) params.clamp = {read("min", -INFINITY), read("max", INFINITY)};
  if (kind == lw_unary_leaky_relu) params.leaky_relu = {read("negative_slope")};
  if (kind == lw_unary_hardsigmoid) params.hardsigmoid = {read("alpha"), read("beta")};
  if (kind == lw_unary_elu) params.elu = {read("alpha")};
  parameters.allow_only(keys);
  return keys.size() > 2 ? std::optional(params) : std::nullopt;
}

Computation prepare_unary(const GoldenCase& golden, const Field& parameters, lw_unary_kind kind) {
  golden.fields["tensors"].allow_only({"input", "output"});
  const std::optional<lw_unary_params> params = read_unary_params(kind, parameters);
  const std::optional<lw_range> range = read_range(parameters);
  const uint32_t flags = read_flag(parameters, "saturate", LW_FLAG_SATURATE);
  const auto create = [=](lw_format input, lw_format output, lw_operator_t* op_out) {
    return lw_create_unary_nc(kind, pointer_to(params), input, output, pointer_to(range), flags, op_out);
  };
  return prepare_rows(golden, {create, lw_reshape_unary_nc, lw_setup_unary_nc});
}

Computation prepare_softmax(const GoldenCase& golden, const Field& parameters, uint32_t log_flag) {
  golden.fields["tensors"].allow_only({"input", "output"});
  parameters.allow_only({"input_multiplier", "zero_masked_rows"});
  const auto multiplier = static_cast<float>(parameters.number_or("input_multiplier", 1));
  const uint32_t flags = log_flag | read_flag(parameters, "zero_masked_rows", LW_FLAG_ZERO_MASKED_ROWS);
  const auto create = [=](lw_format input, lw_format output, lw_operator_t* op_out) {
    return lw_create_softmax_nc(input, output, multiplier, flags, op_out);
  };
  return prepare_rows(golden, {create, lw_reshape_softmax_nc, lw_setup_softmax_nc});
}

Computation prepare_norm(const GoldenCase& golden, const Field& parameters, lw_norm_kind kind) {
  golden.fields["tensors"].allow_only({"input", "weight", "bias", "output"});
  parameters.allow_only({"epsilon"});
  const auto epsilon = static_cast<float>(parameters["epsilon"].number());
  const std::optional<Tensor> weight = golden.optional_tensor("weight");
  const std::optional<Tensor> bias = golden.optional_tensor("bias");
  const Dims row{channels_of(golden.tensor("input"))};
  if (weight) require_shape("weight", *weight, row);
  if (bias) require_shape("bias", *bias, row);
  if (weight && bias && weight->type() != bias->type()) throw io::Error("weight and bias must have one type");

  const std::optional<Tensor>& either = weight ? weight : bias;
  const auto create = [=, type = either ? either->type() : lw_f32](lw_format input, lw_format output,
                                                                   lw_operator_t* op_out) {
    return lw_create_norm_nc(kind, input, type, output, epsilon, 0, op_out);
  };
  const auto setup = [=](lw_operator_t op, const void* input, void* output) {
    return lw_setup_norm_nc(op, input, weight ? weight->data() : nullptr, bias ? bias->data() : nullptr, output);
  };
  return prepare_rows(golden, {create, lw_reshape_norm_nc, setup});
}

std::optional<lw_scalar> read_alpha(const Field& parameters) {
  const std::optional<Field> alpha = parameters.find("alpha");
  if (!alpha) return std::nullopt;
  if (alpha->is_integer()) return lw_scalar{lw_s64, 0, 0, alpha->integer()};
  if (!alpha->is_list()) return lw_scalar{lw_f64, alpha->number(), 0, 0};
  const std::vector<Field> parts = alpha->list();
  if (parts.size() != 2) alpha->refuse("must be a number, or [real, imaginary]");
  return lw_scalar{lw_c128, parts[0].number(), parts[1].number(), 0};
}

// The part of an operand that broadcasts to a tile of the output.
Tensor slice_operand(const Tensor& operand, const Tile& tile) {
  Tile own{Dims(operand.dims().size()), operand.dims()};
  const size_t missing_dims = tile.start.size() - own.start.size();
  for (size_t d = 0; d < own.start.size(); d++) {
    if (own.extent[d] == 1) continue;
    own.start[d] = tile.start[missing_dims + d];
    own.extent[d] = tile.extent[missing_dims + d];
  }
  return operand.slice(own.start, own.extent);
}

Computation prepare_binary(const GoldenCase& golden, const Field& parameters, lw_binary_kind kind) {
  golden.fields["tensors"].allow_only({"a", "b", "output"});
  parameters.allow_only({"alpha", "output_range"});
  const std::optional<lw_scalar> alpha = read_alpha(parameters);
  const std::optional<lw_range> range = read_range(parameters);
  const Tensor a = golden.tensor("a");
  const Tensor b = golden.tensor("b");
  const Tensor output = golden.tensor("output");
  size_t rank = 0;
  size_t dims[LW_MAX_RANK];
  require_success(lw_broadcast_shapes(a.layout().get(), b.layout().get(), &rank, dims));
  require_shape("output", output, Dims(dims, dims + rank));
  const Dims tile = read_tile(golden, output.dims());

  const auto compute = [=](const Outputs& outputs, const Runner& run) {
    Operator op;
    lw_status status = lw_create_binary_nd(kind, pointer_to(alpha), a.format(), b.format(), output.format(),
                                           pointer_to(range), 0, op.out());
    for (const Tile& part : tiles_of(output.dims(), tile)) {
      if (status != lw_status_success) break;
      const Tensor x = slice_operand(a, part);
      const Tensor y = slice_operand(b, part);
      const Tensor z = outputs[0].slice(part.start, part.extent);
      status = lw_reshape_binary_nd(op, x.layout().get(), y.layout().get(), z.layout().get());
      if (status == lw_status_success) status = lw_setup_binary_nd(op, x.data(), y.data(), z.data());
      if (status == lw_status_success) status = run(op);
    }
    return status;
  };
  return {{{"output", output}}, compute};
}

Quantizer read_quantizer(const Field& parameters, Direction direction, const Operands& operands) {
  Quantizer quantizer{direction, {}};
  lw_scheme& scheme = quantizer.scheme;
  std::vector<std::string> keys{"policy", "axis", "group_size", "saturate"};
  if (direction != Direction::kDequantize) keys.insert(keys.end(), {"convention", "output_range"});
  parameters.allow_only(keys);
  if (const auto policy = parameters.find("policy")) {
    scheme.policy = static_cast<lw_policy>(policy->choice({"per_tensor", "per_channel", "per_token", "per_group"}));
  }
  if (const auto axis = parameters.find("axis"))
    scheme.axis = static_cast<int>(axis->integer(-LW_MAX_RANK, LW_MAX_RANK - 1));
  if (const auto size = parameters.find("group_size"))
    scheme.group_size = static_cast<size_t>(size->integer(0, PTRDIFF_MAX));
  scheme.scale_type = operands.scales.type();
  if (operands.zero_points) scheme.zero_point_type = operands.zero_points->type();
  if (direction != Direction::kDequantize) {
    quantizer.convention =
        static_cast<lw_convention>(parameters["convention"].choice({"onnx", "pytorch", "tflite", "multiplier"}));
  }
  quantizer.range = read_range(parameters);
  quantizer.flags = read_flag(parameters, "saturate", LW_FLAG_SATURATE);
  return quantizer;
}

// Scales may have size-1 dimensions to spare or to miss; tiles need their exact shape.
Tensor as_scales(const char* role, const Tensor& tensor, const Dims& dims) {
  const auto squeezed = [](Dims shape) {
    shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
    return shape;
  };
  if (squeezed(tensor.dims()) != squeezed(dims)) require_shape(role, tensor, dims);
  return tensor.view(dims);
}

void check_quantizer_tile(const Field& field, const Quantizer& quantizer, const Operands& operands, const Dims& tile) {
  const lw_scheme& scheme = quantizer.scheme;
  const Dims& dims = operands.input.dims();
  if (bits_of(operands.input.type()) == 4 || bits_of(operands.output.type()) == 4)
    field.refuse("cannot cut a 4-bit tensor");
  if (scheme.policy == lw_per_group) {
    const size_t axis = axis_of(scheme, dims.size());
    if (tile[axis] < dims[axis] && tile[axis] % scheme.group_size != 0) field.refuse("must hold whole groups");
  }
  size_t scales_written = 0;
  for (const Tile& part : tiles_of(dims, tile)) scales_written += element_count(scale_dims(scheme, part.extent));
  if (quantizer.direction == Direction::kDynamic && scales_written != operands.scales.size()) {
    field.refuse("must hold all the elements that share a dynamic scale");
  }
}

Computation prepare_quantizer(const GoldenCase& golden, const Field& parameters, Direction direction) {
  golden.fields["tensors"].allow_only({"input", "scales", "zero_points", "output"});
  Operands operands{golden.tensor("input"), golden.tensor("scales"), golden.optional_tensor("zero_points"),
                    golden.tensor("output")};
  const Quantizer quantizer = read_quantizer(parameters, direction, operands);
  size_t rank = 0;
  size_t dims[LW_MAX_RANK];
  require_success(lw_scale_shape(&quantizer.scheme, operands.input.layout().get(), &rank, dims));
  require_shape("output", operands.output, operands.input.dims());
  operands.scales = as_scales("scales", operands.scales, Dims(dims, dims + rank));
  if (operands.zero_points)
    operands.zero_points = as_scales("zero_points", *operands.zero_points, operands.scales.dims());
  Dims tile;
  if (const auto field = golden.fields.find("tile")) {
    tile = read_tile(golden, operands.input.dims());
    check_quantizer_tile(*field, quantizer, operands, tile);
  }

  std::vector<Golden> goldens{{"output", operands.output}};
  if (direction == Direction::kDynamic) {
    goldens.push_back({"scales", operands.scales});
    if (operands.zero_points) goldens.push_back({"zero_points", *operands.zero_points});
  }
  const auto compute = [=](const Outputs& outputs, const Runner& run) {
    Operands bound = operands;
    bound.output = outputs[0];
    if (outputs.size() > 1) bound.scales = outputs[1];
    if (outputs.size() > 2) bound.zero_points = outputs[2];
    return run_quantizer(quantizer, bound, run, tile);
  };
  return {goldens, compute};
}

}  // namespace

Computation prepare(const GoldenCase& golden) {
  std::vector<std::string> names;
  std::vector<std::function<Computation(const Field&)>> preparers;
  const auto add = [&](const char* name, auto preparer, auto variant) {
    names.emplace_back(name);
    preparers.emplace_back([=, &golden](const Field& parameters) { return preparer(golden, parameters, variant); });
  };
  for (auto kind = lw_unary_convert; lw_unary_name(kind) != nullptr; kind = static_cast<lw_unary_kind>(kind + 1)) {
    add(lw_unary_name(kind), prepare_unary, kind);
  }
  for (auto kind = lw_binary_add; lw_binary_name(kind) != nullptr; kind = static_cast<lw_binary_kind>(kind + 1)) {
    add(lw_binary_name(kind), prepare_binary, kind);
  }
  add("quantize", prepare_quantizer, Direction::kQuantize);
  add("dynamic_quantize", prepare_quantizer, Direction::kDynamic);
  add("dequantize", prepare_quantizer, Direction::kDequantize);
  add("softmax", prepare_softmax, 0U);
  add("log_softmax", prepare_softmax, LW_FLAG_LOG_SOFTMAX);
  add("layer_norm", prepare_norm, lw_norm_layer);
  add("rms_norm", prepare_norm, lw_norm_rms);
  return preparers[golden.fields["operator"].choice(names)](golden.fields.section("parameters"));
}

}  // namespace lanewise::test
