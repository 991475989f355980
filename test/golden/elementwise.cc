// Cases of the unary and binary operators, copies and select.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "test/golden/families.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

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

std::optional<lw_scalar> read_alpha(const Field& parameters) {
  const std::optional<Field> alpha = parameters.find("alpha");
  if (!alpha) return std::nullopt;
  if (alpha->is_integer()) return lw_scalar{lw_s64, 0, 0, alpha->integer()};
  if (!alpha->is_list()) return lw_scalar{lw_f64, alpha->number(), 0, 0};
  const std::vector<Field> parts = alpha->list();
  if (parts.size() != 2) alpha->refuse("must be a number, or [real, imaginary]");
  return lw_scalar{lw_c128, parts[0].number(), parts[1].number(), 0};
}

// A view whose axis i is the tensor's axis permutation[i].
Tensor permuted(const Tensor& tensor, const Field& field) {
  const Dims permutation = field.sizes(0);
  Dims axes(tensor.dims().size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::is_permutation(permutation.begin(), permutation.end(), axes.begin(), axes.end())) {
    field.refuse("must name each axis of " + describe(tensor.dims()) + " once");
  }
  Dims dims;
  Strides strides;
  for (const size_t axis : permutation) {
    dims.push_back(tensor.dims()[axis]);
    strides.push_back(tensor.layout().strides()[axis]);
  }
  return tensor.view({dims, strides});
}

Dims broadcast_of(const std::vector<Tensor>& tensors) {
  Dims shape;
  for (const Tensor& tensor : tensors) {
    size_t rank = 0;
    size_t dims[LW_MAX_RANK];
    require_success(lw_broadcast_shapes(Layout(shape).get(), tensor.layout().get(), &rank, dims));
    shape.assign(dims, dims + rank);
  }
  return shape;
}

Computation broadcast_in_tiles(const GoldenCase& golden, const Calls& calls, const std::vector<Tensor>& inputs,
                               const Tensor& output) {
  require_shape("output", output, broadcast_of(inputs));
  return in_tiles(calls, inputs, {{"output", output}}, output.dims(), read_tile(golden, output.dims()));
}

}  // namespace

Computation prepare_unary(const GoldenCase& golden, const Field& parameters, lw_unary_kind kind) {
  golden.fields["tensors"].allow_only({"input", "output"});
  const std::optional<lw_unary_params> params = read_unary_params(kind, parameters);
  const std::optional<lw_range> range = read_range(parameters);
  const uint32_t flags = read_flag(parameters, "saturate", LW_FLAG_SATURATE);
  const Tensor input = golden.tensor("input");
  const Tensor output = golden.tensor("output");
  require_shape("output", output, input.dims());
  const Dims matrix = matrix_of(input.dims());

  Calls calls;
  calls.create = [=](lw_operator_t* op_out) {
    return lw_create_unary_nc(kind, pointer_to(params), input.format(), output.format(), pointer_to(range), flags,
                              op_out);
  };
  calls.reshape = [channels = matrix[1]](lw_operator_t op, const Calls::Tensors& t) {
    return lw_reshape_unary_nc(op, t[0].dims()[0], t[0].dims()[1], channels, channels);
  };
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_unary_nc(op, t[0].data(), t[1].data());
  };
  return in_tiles(calls, {input.view(matrix)}, {{"output", output.view(matrix)}}, matrix, read_tile(golden, matrix));
}

Computation prepare_copy(const GoldenCase& golden, const Field& parameters, Copy copy) {
  golden.fields["tensors"].allow_only({"input", "output"});
  const bool transposes = copy == Copy::kTranspose;
  parameters.allow_only(transposes ? std::vector<std::string>{"permutation"} : std::vector<std::string>{});
  const Tensor input =
      transposes ? permuted(golden.tensor("input"), parameters["permutation"]) : golden.tensor("input");
  const Tensor output = golden.tensor("output");
  require_shape("output", output, transposes ? input.dims() : broadcast_of({input, output}));

  Calls calls;
  calls.create = [=](lw_operator_t* op_out) {
    return lw_create_unary_nd(lw_unary_convert, nullptr, input.format(), output.format(), nullptr, 0, op_out);
  };
  calls.reshape = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_reshape_unary_nd(op, t[0].layout().get(), t[1].layout().get());
  };
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_unary_nd(op, t[0].data(), t[1].data());
  };
  return in_tiles(calls, {input}, {{"output", output}}, output.dims(), read_tile(golden, output.dims()));
}

Computation prepare_binary(const GoldenCase& golden, const Field& parameters, lw_binary_kind kind) {
  golden.fields["tensors"].allow_only({"a", "b", "output"});
  parameters.allow_only({"alpha", "output_range"});
  const std::optional<lw_scalar> alpha = read_alpha(parameters);
  const std::optional<lw_range> range = read_range(parameters);
  const Tensor a = golden.tensor("a");
  const Tensor b = golden.tensor("b");
  const Tensor output = golden.tensor("output");

  Calls calls;
  calls.create = [=](lw_operator_t* op_out) {
    return lw_create_binary_nd(kind, pointer_to(alpha), a.format(), b.format(), output.format(), pointer_to(range), 0,
                               op_out);
  };
  calls.reshape = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_reshape_binary_nd(op, t[0].layout().get(), t[1].layout().get(), t[2].layout().get());
  };
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_binary_nd(op, t[0].data(), t[1].data(), t[2].data());
  };
  return broadcast_in_tiles(golden, calls, {a, b}, output);
}

Computation prepare_select(const GoldenCase& golden, const Field& parameters) {
  golden.fields["tensors"].allow_only({"condition", "a", "b", "output"});
  parameters.allow_only({});
  const Tensor condition = golden.tensor("condition");
  const Tensor a = golden.tensor("a");
  const Tensor b = golden.tensor("b");
  const Tensor output = golden.tensor("output");
  if (condition.type() != lw_bool) throw io::Error("condition must be bool");
  if (a.type() != output.type() || b.type() != output.type()) throw io::Error("a, b and output must have one type");

  Calls calls;
  calls.create = [type = output.type()](lw_operator_t* op_out) { return lw_create_select_nd(type, 0, op_out); };
  calls.reshape = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_reshape_select_nd(op, t[0].layout().get(), t[1].layout().get(), t[2].layout().get(), t[3].layout().get());
  };
  calls.setup = [](lw_operator_t op, const Calls::Tensors& t) {
    return lw_setup_select_nd(op, t[0].data(), t[1].data(), t[2].data(), t[3].data());
  };
  return broadcast_in_tiles(golden, calls, {condition, a, b}, output);
}

}  // namespace lanewise::test
