// Cases of quantize, dynamic quantize and dequantize.
#include <algorithm>
#include <string>

#include "test/golden/families.h"
#include "tools/io/error.h"

namespace lanewise::test {
namespace {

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

}  // namespace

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

}  // namespace lanewise::test
