#include "integrations/executorch/test/cases.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>

namespace lanewise::et::test {

List Draw::permutation(size_t size) {
  List order(size);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = size; i > 1; i--) std::swap(order[i - 1], order[random() % i]);
  return order;
}

const std::vector<ScalarType>& every_type() {
  using T = ScalarType;
  static const std::vector all = {T::Float, T::Half, T::BFloat16, T::Long, T::Int,
                                  T::Short, T::Char, T::Byte,     T::Bool, T::Double};
  return all;
}

TensorSpec input(Draw& d, ScalarType type, const List& sizes) {
  TensorSpec spec = {type, sizes, std::vector<double>(std::clamp<size_t>(count_of(sizes), 1, 4099))};
  const int64_t rarity = d.among<int64_t>({2, 50, 5000});  // Of a true bool.
  for (double& value : spec.values) {
    if (!executorch::runtime::isFloatingType(type)) {
      value = type == ScalarType::Bool ? d.one_in(rarity) : d.between(type == ScalarType::Byte ? 0 : -100, 100);
    } else if (d.has_special_values && d.one_in(20)) {
      value = d.among<double>({NAN, HUGE_VAL, -HUGE_VAL, 0.0, -0.0});
    } else {
      value = d.one_in(8) ? d.between(-8, 8) / 2.0 : d.between(-4000000, 4000000) / 1e6;
    }
  }
  return spec;
}

namespace {

using executorch::runtime::isFloatingType;
using executorch::runtime::promoteTypes;
using Type = ScalarType;

int64_t rank_of(const Draw& d) { return d.shape.size(); }
int64_t code_of(Type type) { return static_cast<int64_t>(type); }

using test::input;
TensorSpec input(Draw& d) { return input(d, d.type, d.shape); }

TensorSpec finite(Draw& d) {
  d.has_special_values = false;
  return input(d);
}

// Room for `growth` times the main input, in a shape that the kernel has to change.
TensorSpec output(const Draw& d, Type type, size_t rank, int64_t growth = 1) {
  List sizes(rank, 1);
  if (rank > 0) sizes[0] = count_of(d.shape) * growth;
  return {type, sizes, {}};
}

TensorSpec output(const Draw& d, Type type) { return output(d, type, d.shape.size()); }
TensorSpec output(const Draw& d) { return output(d, d.type); }

// The main shape, or one that broadcasts to it.
List broadcast_shape(Draw& d) {
  if (d.one_in(2)) return d.shape;
  List sizes(d.shape.begin() + d.between(0, rank_of(d)), d.shape.end());
  for (int64_t& size : sizes) size = d.one_in(3) ? 1 : size;
  return sizes;
}

int64_t axis(Draw& d) { return d.between(0, rank_of(d) - 1); }
int64_t either_sign(Draw& d, int64_t index) { return d.one_in(2) ? index : index - rank_of(d); }
int64_t dim(Draw& d) { return either_sign(d, axis(d)); }

List dims(Draw& d, size_t count) {
  List list = d.permutation(rank_of(d));
  list.resize(count);
  for (int64_t& index : list) index = either_sign(d, index);
  return list;
}

List some_dims(Draw& d) { return dims(d, d.between(1, rank_of(d))); }

Argument scalar(Draw& d, Type type) {
  if (type == Type::Bool) return d.one_in(2);
  if (isFloatingType(type) && !d.one_in(4)) return d.among<double>({0.5, -1.0, 2.0, 0.1, -2.7});
  return d.between(1, 3);
}

Argument fill_value(Draw& d) { return isFloatingType(d.type) && d.one_in(3) ? -HUGE_VAL : scalar(d, d.type); }
Argument or_none(Draw& d, const Argument& value) { return d.one_in(3) ? None() : value; }
Argument alpha(Draw& d) { return d.one_in(2) ? int64_t{1} : scalar(d, d.type); }
Type other_type(Draw& d) { return d.one_in(4) ? d.among<Type>({Type::Float, Type::Half, Type::Int}) : d.type; }

// ---- Elementwise

Arguments unary(Draw& d) { return {input(d), output(d)}; }
Arguments test_each(Draw& d) { return {input(d), output(d, Type::Bool)}; }
Arguments gelu(Draw& d) { return {finite(d), d.among<std::string>({"none", "tanh"}), output(d)}; }
Arguments elu(Draw& d) { return {input(d), scalar(d, d.type), int64_t{1}, 1.0, output(d)}; }
Arguments hardtanh(Draw& d) { return {input(d), int64_t{0}, d.between(1, 6), output(d)}; }
Arguments with_scalar(Draw& d) { return {input(d), scalar(d, d.type), output(d)}; }
Arguments scalar_first(Draw& d) { return {scalar(d, d.type), input(d), output(d)}; }
Arguments scalar_and_alpha(Draw& d) { return {input(d), scalar(d, d.type), alpha(d), output(d)}; }
Arguments scalar_unrounded(Draw& d) { return {input(d), scalar(d, d.type), None(), output(d)}; }
Arguments test_scalar(Draw& d) { return {input(d), scalar(d, other_type(d)), output(d, Type::Bool)}; }

Arguments glu(Draw& d) {
  const int64_t along = axis(d);
  d.shape[along] += d.shape[along] % 2;
  return {finite(d), either_sign(d, along), output(d)};
}

Arguments clamp(Draw& d) {
  const Argument low = isFloatingType(d.type) ? Argument(-0.3) : int64_t{1};
  return {input(d), or_none(d, low), or_none(d, d.between(2, 50)), output(d)};
}

Arguments binary(Draw& d) {
  const Type other = other_type(d);
  Arguments call = {input(d), input(d, other, broadcast_shape(d)), output(d, promoteTypes(d.type, other))};
  // Given one element as its first operand, the optimized stock add swaps the two, alpha or not.
  if (count_of(std::get<TensorSpec>(call[1]).sizes) > 1 && d.one_in(4)) std::swap(call[0], call[1]);
  return call;
}

Arguments binary_with(Draw& d, const Argument& option) {
  Arguments call = binary(d);
  call.insert(call.begin() + 2, option);
  return call;
}

Arguments binary_and_alpha(Draw& d) { return binary_with(d, count_of(d.shape) > 1 ? alpha(d) : int64_t{1}); }
Arguments binary_unrounded(Draw& d) { return binary_with(d, None()); }

Arguments test_pair(Draw& d) { return {input(d), input(d, other_type(d), broadcast_shape(d)), output(d, Type::Bool)}; }

Arguments where(Draw& d) {
  return {input(d, Type::Bool, broadcast_shape(d)), input(d, d.type, broadcast_shape(d)), input(d), output(d)};
}

Arguments masked_fill(Draw& d) {
  return {input(d), input(d, Type::Bool, broadcast_shape(d)), fill_value(d), output(d)};
}

Arguments clamp_tensors(Draw& d) {
  const auto limit = [&] { return or_none(d, input(d, d.type, broadcast_shape(d))); };
  return {input(d), limit(), limit(), output(d)};
}

// ---- Reductions and norms

Arguments reduction(Draw& d, const Argument& over, size_t reduced_axes, Type result) {
  const bool keepdim = d.one_in(2);
  return {input(d), over, keepdim, output(d, result, rank_of(d) - (keepdim ? 0 : reduced_axes))};
}

Arguments over_list(Draw& d, Type result) {
  const List list = some_dims(d);
  return reduction(d, list, list.size(), result);
}

Arguments total(Draw& d) {
  Arguments call = d.one_in(5) ? reduction(d, None(), rank_of(d), d.type) : over_list(d, d.type);
  call.insert(call.begin() + 3, or_none(d, code_of(d.type)));
  return call;
}

Arguments mean_of_all(Draw& d) { return {input(d), None(), output(d, d.type, 0)}; }
Arguments extreme(Draw& d) { return over_list(d, d.type); }
Arguments extreme_of_all(Draw& d) { return {input(d), output(d, d.type, 0)}; }
Arguments any_over_one(Draw& d) { return reduction(d, dim(d), 1, Type::Bool); }
Arguments any_over_list(Draw& d) { return over_list(d, Type::Bool); }

Arguments any_of_all(Draw& d) {
  TensorSpec sparse = {d.type, d.shape, std::vector<double>(count_of(d.shape))};
  sparse.values[d.random() % sparse.values.size()] = !d.one_in(3);
  return {d.one_in(4) ? input(d) : sparse, output(d, Type::Bool, 0)};
}

Arguments index_of_extreme(Draw& d) {
  return d.one_in(4) ? reduction(d, None(), rank_of(d), Type::Long) : reduction(d, dim(d), 1, Type::Long);
}

Arguments extreme_with_index(Draw& d) {
  Arguments call = reduction(d, dim(d), 1, d.type);
  TensorSpec indices = std::get<TensorSpec>(call.back());
  indices.type = Type::Long;
  call.emplace_back(indices);
  return call;
}

Arguments softmax(Draw& d) { return {finite(d), dim(d), false, output(d)}; }

// Neighbours differ by at least 1: where a short row is nearly constant, the stock kernels lose its variance.
TensorSpec spread(Draw& d) {
  TensorSpec spec = finite(d);
  for (size_t i = 0; i < spec.values.size(); i++) spec.values[i] = spec.values[i] / 4 + (i % 2 == 0 ? 1.5 : -1.5);
  if (spec.values.size() > 1) spec.values.resize(spec.values.size() / 2 * 2);
  return spec;
}

Arguments layer_norm(Draw& d) {
  d.shape.back() = std::max<int64_t>(d.shape.back(), 2);
  const List row(d.shape.end() - (d.one_in(2) ? 1 : d.between(1, rank_of(d))), d.shape.end());
  const auto parameter = [&] { return or_none(d, input(d, d.type, row)); };
  return {spread(d), row, parameter(), parameter(), 1e-5, output(d), output(d), output(d)};
}

Arguments group_norm(Draw& d) {
  while (rank_of(d) < 3) d.shape.insert(d.shape.begin(), 1);
  const int64_t groups = d.between(1, 3);
  d.shape[1] *= groups;
  d.shape.back() = std::max<int64_t>(d.shape.back(), 2);
  const int64_t batch = d.shape[0], channels = d.shape[1], pixels = count_of(d.shape) / batch / channels;
  const auto parameter = [&] { return or_none(d, input(d, d.type, {channels})); };
  const TensorSpec statistic = output(d, d.type, 2);
  return {spread(d), parameter(), parameter(), batch, channels, pixels, groups, 1e-5, output(d), statistic, statistic};
}

// ---- Copies

Arguments permute(Draw& d) { return {input(d), dims(d, rank_of(d)), output(d)}; }
Arguments transpose(Draw& d) { return {input(d), dim(d), dim(d), output(d)}; }
Arguments flip(Draw& d) { return {input(d), some_dims(d), output(d)}; }
Arguments clone(Draw& d) { return {input(d), None(), output(d)}; }
Arguments clone_to_dim_order(Draw& d) { return {input(d), false, None(), output(d)}; }
Arguments copy(Draw& d) { return {input(d), input(d, d.type, broadcast_shape(d)), false, output(d)}; }
Arguments full(Draw& d) { return {d.shape, fill_value(d), output(d)}; }
Arguments full_like(Draw& d) { return {input(d), fill_value(d), None(), output(d, other_type(d))}; }
Arguments sized(Draw& d) { return {d.shape, output(d)}; }

Arguments cast(Draw& d) { return {input(d), false, None(), output(d, d.among(every_type()))}; }

Arguments transpose_matrix(Draw& d) {
  d.shape = {static_cast<int64_t>(count_of(d.shape)) / d.shape.back(), d.shape.back()};
  return unary(d);
}

Arguments slice(Draw& d) {
  const int64_t along = axis(d), size = d.shape[along];
  const int64_t start = d.between(0, size / 2) - (d.one_in(2) ? size : 0);
  const auto end = d.among<int64_t>({size / 2 + 1, -1, INT64_MAX});
  return {input(d),        either_sign(d, along),          or_none(d, start),
          or_none(d, end), d.among<int64_t>({1, 1, 2, 3}), output(d)};
}

Arguments slice_scatter(Draw& d) {
  const int64_t along = axis(d), start = d.between(0, d.shape[along] - 1), step = d.between(1, 2);
  List part = d.shape;
  part[along] = (part[along] - start + step - 1) / step;
  return {input(d), input(d, d.type, part), either_sign(d, along), start, None(), step, output(d)};
}

int64_t index_on(Draw& d, int64_t along) { return d.between(-d.shape[along], d.shape[along] - 1); }

Arguments select(Draw& d) {
  const int64_t along = axis(d);
  return {input(d), either_sign(d, along), index_on(d, along), output(d, d.type, rank_of(d) - 1)};
}

Arguments select_scatter(Draw& d) {
  const int64_t along = axis(d);
  List part = d.shape;
  part.erase(part.begin() + along);
  return {input(d), input(d, d.type, part), either_sign(d, along), index_on(d, along), output(d)};
}

Arguments expand(Draw& d) {
  const List from = broadcast_shape(d);
  List sizes = d.shape;
  if (!from.empty() && from.back() == sizes.back() && d.one_in(2)) sizes.back() = -1;
  return {input(d, d.type, from), sizes, false, output(d)};
}

Arguments repeat(Draw& d) {
  List repeats(rank_of(d) + d.between(0, 1), 1);
  for (int i = 0; i < 2; i++) repeats[d.random() % repeats.size()] = d.between(1, 3);
  return {input(d), repeats, output(d, d.type, repeats.size(), count_of(repeats))};
}

Arguments cat(Draw& d) {
  const int64_t along = axis(d);
  std::vector<TensorSpec> parts;
  for (int64_t i = d.between(1, 3); i > 0; i--) {
    List sizes = d.shape;
    sizes[along] = d.between(1, sizes[along]);
    parts.push_back(input(d, d.type, sizes));
  }
  return {parts, either_sign(d, along), output(d, d.type, rank_of(d), parts.size())};
}

Arguments stack(Draw& d) {
  return {std::vector{input(d), input(d)}, d.between(-rank_of(d) - 1, rank_of(d)),
          output(d, d.type, rank_of(d) + 1, 2)};
}

Arguments split(Draw& d) {
  const int64_t along = axis(d), size = d.shape[along], first = d.between(1, size);
  const List sizes = first == size ? List{size} : List{first, size - first};
  return {input(d), sizes, either_sign(d, along), std::vector(sizes.size(), output(d))};
}

Arguments pad(Draw& d) {
  List padding(2 * d.between(1, std::min<int64_t>(rank_of(d), 2)));
  for (int64_t& size : padding) size = d.between(0, 2);
  TensorSpec out = {d.type, d.shape, {}};
  for (size_t i = 0; i < padding.size(); i++) out.sizes[rank_of(d) - 1 - i / 2] += padding[i] + 1;
  return {input(d), padding, scalar(d, d.type), out};
}

// Indices for some of the leading axes, which broadcast to [2, 3]. Returns them with the shape that they select.
std::pair<Indices, List> indices(Draw& d) {
  if (rank_of(d) < 2) d.shape.insert(d.shape.begin(), 2);
  d.shape.back() = std::max<int64_t>(d.shape.back(), 16);
  Indices list(d.between(1, rank_of(d) - 1));
  List indexed, selected;
  for (int64_t i = 0; i < rank_of(d); i++) {
    const auto given = static_cast<int64_t>(list.size());
    if (i >= given || (i < given - 1 && d.one_in(2))) {
      selected.push_back(d.shape[i]);
      continue;
    }
    const List sizes = indexed.empty() ? List{2, 3} : d.among<List>({{3}, {2, 1}, {}});
    list[i] = input(d, d.among<Type>({Type::Long, Type::Int}), sizes);
    for (double& value : list[i]->values) value = index_on(d, i);
    indexed.push_back(i);
  }
  const bool adjacent = indexed.back() - indexed.front() + 1 == static_cast<int64_t>(indexed.size());
  selected.insert(selected.begin() + (adjacent ? indexed.front() : 0), {2, 3});
  return {list, selected};
}

Arguments index(Draw& d) {
  const auto [list, selected] = indices(d);
  return {input(d), list, output(d, d.type, selected.size(), 6)};
}

Arguments index_put(Draw& d) {
  const auto [list, selected] = indices(d);
  return {input(d), list, input(d, d.type, d.one_in(3) ? List{selected.back()} : selected), false, output(d)};
}

// ---- Quantization

enum Granularity { kScalars, kTensor, kChannel, kToken };

template <Granularity By, bool ToCodes>
Arguments quantization(Draw& d) {
  const auto codes = d.among<Type>({Type::Char, Type::Char, Type::Byte, Type::Short});
  const int64_t along = axis(d), min = codes == Type::Byte ? 0 : d.among<int64_t>({-128, -8}), max = 127;
  const int64_t tokens = count_of(d.shape) / d.shape.back();
  const List groups = {By == kChannel ? d.shape[along] : By == kToken ? tokens : 1};
  TensorSpec scales = input(d, Type::Double, groups), zero_points = input(d, Type::Long, groups);
  for (double& scale : scales.values) scale = d.among<double>({0.5, 0.02, 0.0137});
  for (double& zero_point : zero_points.values) zero_point = d.between(min, 7);

  Arguments call = {ToCodes ? finite(d) : input(d, codes, d.shape), scales, zero_points};
  if (By == kScalars) call = {call[0], scales.values[0], static_cast<int64_t>(zero_points.values[0])};
  if (By == kChannel) call.emplace_back(either_sign(d, along));
  call.insert(call.end(), {min, max, code_of(codes)});
  if (!ToCodes) call.emplace_back(code_of(d.type));
  call.emplace_back(output(d, ToCodes ? codes : d.type));
  return call;
}

}  // namespace

const std::vector<Case>& cases() {
  static const std::vector<Case> all = [] {
    const std::vector<Type> floats = {Type::Float, Type::Half, Type::BFloat16}, bools = {Type::Bool};
    const std::vector<Type> reals = {Type::Float, Type::Half};
    const std::vector<Type> numbers = {Type::Float, Type::Half,  Type::BFloat16, Type::Long,
                                       Type::Int,   Type::Short, Type::Char,     Type::Byte};
    const std::vector<Type>& every = every_type();

    std::vector<Case> table;
    const auto add = [&](const char* space, std::initializer_list<const char*> names, Case like) {
      for (const char* name : names) {
        like.name = std::string(space) + "::" + name;
        table.push_back(like);
      }
    };
    const auto aten = [&](std::initializer_list<const char*> names, const std::vector<Type>& types,
                          Arguments (*make)(Draw&), double epsilons = 0,
                          double cancellation = 0) { add("aten", names, {"", types, make, epsilons, cancellation}); };

    aten({"abs.out", "ceil.out", "floor.out", "round.out", "sign.out", "trunc.out"}, floats, unary);
    aten({"neg.out", "relu.out"}, numbers, unary);
    aten({"cos.out", "erf.out", "exp.out", "expm1.out", "log.out", "log1p.out", "reciprocal.out", "rsqrt.out",
          "sigmoid.out", "sin.out", "sqrt.out", "tanh.out"},
         floats, unary, 4);
    aten({"gelu.out"}, floats, gelu, 4, 1);
    aten({"glu.out"}, floats, glu, 4);
    aten({"elu.out"}, floats, elu, 4);
    aten({"leaky_relu.out"}, floats, with_scalar, 2);
    aten({"hardtanh.out"}, numbers, hardtanh);
    aten({"clamp.out"}, numbers, clamp);
    aten({"clamp.Tensor_out"}, numbers, clamp_tensors);

    aten({"add.out", "sub.out"}, numbers, binary_and_alpha, 1, 10);
    aten({"add.Scalar_out", "sub.Scalar_out", "rsub.Scalar_out"}, numbers, scalar_and_alpha, 1, 10);
    aten({"mul.out", "minimum.out", "maximum.out"}, every, binary);
    aten({"mul.Scalar_out"}, numbers, with_scalar);
    aten({"div.out", "pow.Tensor_Tensor_out"}, floats, binary, 2);
    aten({"div.Scalar_out", "pow.Tensor_Scalar_out"}, floats, with_scalar, 2);
    aten({"div.out_mode"}, floats, binary_unrounded, 2);
    aten({"div.Scalar_mode_out"}, floats, scalar_unrounded, 2);
    aten({"pow.Scalar_out"}, floats, scalar_first, 2);
    aten({"eq.Tensor_out", "ne.Tensor_out", "lt.Tensor_out", "le.Tensor_out", "gt.Tensor_out", "ge.Tensor_out",
          "logical_and.out", "logical_or.out", "logical_xor.out"},
         every, test_pair);
    aten({"eq.Scalar_out", "ne.Scalar_out", "lt.Scalar_out", "le.Scalar_out", "gt.Scalar_out", "ge.Scalar_out"}, every,
         test_scalar);
    aten({"bitwise_and.Tensor_out", "bitwise_or.Tensor_out", "bitwise_xor.Tensor_out"}, bools, binary);
    aten({"bitwise_not.out"}, bools, unary);
    aten({"logical_not.out", "isnan.out"}, every, test_each);
    aten({"where.self_out"}, every, where);
    aten({"masked_fill.Scalar_out"}, every, masked_fill);

    aten({"sum.IntList_out"}, floats, total, 8, 400);
    aten({"mean.out"}, floats, total, 8, 2);
    aten({"mean.dtype_out"}, floats, mean_of_all, 8, 2);
    aten({"amax.out", "amin.out"}, numbers, extreme);
    aten({"max.unary_out", "min.unary_out"}, numbers, extreme_of_all);
    aten({"max.dim_max", "min.dim_min"}, numbers, extreme_with_index);
    aten({"argmax.out", "argmin.out"}, numbers, index_of_extreme);
    aten({"any.out"}, every, any_over_one);
    aten({"any.dims_out"}, every, any_over_list);
    aten({"any.all_out"}, {Type::Bool, Type::Float}, any_of_all);
    aten({"_softmax.out"}, floats, softmax, 16);
    aten({"_log_softmax.out"}, floats, softmax, 8, 1);
    aten({"native_layer_norm.out"}, floats, layer_norm, 8, 4);
    aten({"native_group_norm.out"}, floats, group_norm, 8, 4);

    aten({"permute_copy.out"}, every, permute);
    aten({"transpose_copy.int_out"}, every, transpose);
    aten({"t_copy.out"}, every, transpose_matrix);
    aten({"slice_copy.Tensor_out"}, every, slice);
    aten({"select_copy.int_out"}, every, select);
    aten({"flip.out"}, every, flip);
    aten({"expand_copy.out"}, every, expand);
    aten({"repeat.out"}, every, repeat);
    aten({"clone.out"}, every, clone);
    aten({"_to_copy.out"}, every, cast);
    aten({"copy.out"}, every, copy);
    aten({"full.out"}, every, full);
    aten({"full_like.out"}, every, full_like);
    aten({"fill.Scalar_out"}, every, with_scalar);
    aten({"zeros.out", "ones.out"}, every, sized);
    aten({"cat.out"}, every, cat);
    aten({"stack.out"}, every, stack);
    aten({"split_with_sizes_copy.out"}, every, split);
    aten({"slice_scatter.out"}, every, slice_scatter);
    aten({"select_scatter.out"}, every, select_scatter);
    aten({"index.Tensor_out"}, every, index);
    aten({"index_put.out"}, every, index_put);
    aten({"constant_pad_nd.out"}, every, pad);
    add("dim_order_ops", {"_to_dim_order_copy.out"}, {"", every, cast});
    add("dim_order_ops", {"_clone_dim_order.out"}, {"", every, clone_to_dim_order});

    const auto quantized = [&](const char* name, Arguments (*make)(Draw&)) {
      add("quantized_decomposed", {name}, {"", reals, make});
    };
    quantized("quantize_per_tensor.out", quantization<kScalars, true>);
    quantized("quantize_per_tensor.Tensor_out", quantization<kTensor, true>);
    quantized("quantize_per_channel.out", quantization<kChannel, true>);
    quantized("quantize_per_token.out", quantization<kToken, true>);
    quantized("dequantize_per_tensor.out", quantization<kScalars, false>);
    quantized("dequantize_per_tensor.Tensor_out", quantization<kTensor, false>);
    quantized("dequantize_per_channel.out", quantization<kChannel, false>);
    quantized("dequantize_per_token.out", quantization<kToken, false>);
    for (const Case& subject : cache_cases()) table.push_back(subject);
    return table;
  }();
  return all;
}

}  // namespace lanewise::et::test
