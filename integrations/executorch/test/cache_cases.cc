// Random calls of the operators that write caches, and of llama's attention.
#include <algorithm>
#include <cmath>

#include "integrations/executorch/test/cases.h"

namespace lanewise::et::test {
namespace {

using Type = ScalarType;

TensorSpec updated(TensorSpec tensor) {
  tensor.is_updated = true;
  return tensor;
}

// Consecutive positions that may wrap around, as in a ring cache, and now and then any at all.
TensorSpec positions(Draw& d, Type type, const List& sizes, int64_t capacity) {
  TensorSpec spec = {type, sizes, std::vector<double>(count_of(sizes))};
  const bool is_scattered = d.one_in(6);
  int64_t next = 0;
  for (size_t i = 0; i < spec.values.size(); i++) {
    if (is_scattered || i % sizes.back() == 0) next = d.between(0, capacity - 1);
    spec.values[i] = next++ % capacity;
  }
  return spec;
}

Arguments index_put_in_place(Draw& d) {
  const int64_t axis = d.random() % d.shape.size();
  List part = d.shape;
  part[axis] = d.between(1, d.shape[axis]);
  Indices indices(d.between(axis + 1, d.shape.size()));
  indices[axis] = positions(d, d.among<Type>({Type::Long, Type::Int}), {part[axis]}, d.shape[axis]);
  return {updated(input(d, d.type, d.shape)), indices, input(d, d.type, part), false};
}

Arguments copy_in_place(Draw& d) {
  List from(d.shape.begin() + d.between(0, d.shape.size() - 1), d.shape.end());
  for (int64_t& size : from) size = d.one_in(4) ? 1 : size;
  const Type type = d.one_in(4) ? d.among<Type>({Type::Float, Type::Half, Type::BFloat16}) : d.type;
  return {updated(input(d, d.type, d.shape)), input(d, type, d.one_in(2) ? d.shape : from), false};
}

// A decoder's layer, in one call. The main shape gives the size of a head and the least capacity of the cache.
struct Layer {
  explicit Layer(Draw& draw)
      : d(draw),
        batch(d.between(1, 2)),
        key_heads(d.between(1, 3)),
        heads(key_heads * d.among<int64_t>({1, 1, 2, 3, 7})),
        size(d.shape.back()),
        // The stock kernels work in blocks of 512 keys, and Lanewise in blocks of 64.
        capacity(d.shape.end()[d.shape.size() > 1 ? -2 : -1] + d.among<int64_t>({0, 8, 8, 70, 70, 600})),
        tokens(d.one_in(3) ? 1 : d.between(1, std::min<int64_t>(capacity, 40))),
        start(d.one_in(4) ? 0 : d.between(0, capacity - tokens)) {}

  List queries() const { return {batch, tokens, heads, size}; }
  List new_keys() const { return {batch, tokens, key_heads, size}; }
  List cache() const { return {batch, capacity, key_heads, size}; }
  TensorSpec output(Type type) const { return {type, {static_cast<int64_t>(count_of(queries())), 1, 1, 1}, {}}; }

  // Scaled so that the scores stay near 1, where a rounding in them does not move the weights by many of their own.
  TensorSpec reals(const List& sizes, double factor = 1) const {
    d.has_special_values = false;
    TensorSpec tensor = input(d, d.type, sizes);
    for (double& value : tensor.values) value *= factor;
    return tensor;
  }

  // A ring cache's window, or a bias with hidden keys. Either may hide a whole row.
  TensorSpec mask() const {
    TensorSpec tensor = {Type::Float, {tokens, capacity}, std::vector<double>(tokens * capacity)};
    const int64_t window = d.one_in(2) ? d.between(1, capacity) : 0, shift = d.between(0, capacity);
    for (int64_t i = 0; i < tokens * capacity; i++) {
      const bool is_visible = window != 0 ? (i + shift - i / capacity) % capacity < window : !d.one_in(3);
      tensor.values[i] = !is_visible ? -HUGE_VAL : window != 0 ? 0 : d.between(-20, 20) / 10.0;
    }
    return tensor;
  }

  // The mask, the dropout, whether it is causal, and the scale.
  void add_options(Arguments& call) const {
    const bool has_mask = d.one_in(3);
    const Argument scale = d.one_in(2) ? Argument(None()) : d.between(5, 20) / (10 * std::sqrt(size));
    call.insert(call.end(),
                {has_mask ? Argument(mask()) : None(), d.one_in(8) ? 0.5 : 0.0, !has_mask && !d.one_in(4), scale});
  }

  Draw& d;
  const int64_t batch, key_heads, heads, size, capacity, tokens, start;
};

TensorSpec placeholder(const Draw& d) { return {d.type, {1}, {0}}; }

Arguments update_cache(Draw& d) {
  const Layer layer(d);
  return {input(d, d.type, layer.new_keys()), updated(input(d, d.type, layer.cache())), layer.start, placeholder(d)};
}

Arguments update_cache_at(Draw& d) {
  const Layer layer(d);
  return {input(d, d.type, layer.new_keys()), updated(input(d, d.type, layer.cache())), layer.start,
          positions(d, Type::Long, {layer.batch, layer.tokens}, layer.capacity), placeholder(d)};
}

Arguments sdpa(Draw& d) {
  const Layer layer(d);
  Arguments call = {layer.reals(layer.queries(), 0.2), layer.reals(layer.cache()), layer.reals(layer.cache()),
                    layer.start};
  layer.add_options(call);
  call.emplace_back(layer.output(d.type));
  return call;
}

Arguments sdpa_with_cache(Draw& d) {
  const Layer layer(d);
  Arguments call = {layer.reals(layer.queries(), 0.2),
                    layer.reals(layer.new_keys()),
                    layer.reals(layer.new_keys()),
                    updated(layer.reals(layer.cache())),
                    updated(layer.reals(layer.cache())),
                    layer.start,
                    layer.tokens};
  layer.add_options(call);
  call.emplace_back(layer.output(d.type));
  return call;
}

Arguments quantized_sdpa(Draw& d) {
  const Layer layer(d);
  const bool is_by_heads = d.one_in(3);
  Arguments call, parameters;
  for (List sizes : {layer.queries(), layer.cache(), layer.cache()}) {
    if (is_by_heads) std::swap(sizes[1], sizes[2]);
    const double unit = call.empty() ? 4e-4 : 2e-3;
    call.emplace_back(input(d, Type::Char, sizes));
    sizes[3] = 1;
    TensorSpec scales = input(d, Type::Char, sizes);
    scales.type = Type::Float;
    for (double& scale : scales.values) scale = d.between(5, 10) * unit;
    parameters.insert(parameters.end(), {input(d, Type::Char, sizes), scales});
  }
  call.emplace_back(layer.start);
  layer.add_options(call);
  call.insert(call.end(), parameters.begin(), parameters.end());
  call.insert(call.end(), {is_by_heads, layer.output(Type::Float)});
  return call;
}

}  // namespace

std::vector<Case> cache_cases() {
  const std::vector<Type> floats = {Type::Float, Type::Half, Type::BFloat16};
  return {{"aten::index_put_", every_type(), index_put_in_place},
          {"aten::copy_", every_type(), copy_in_place},
          {"llama::update_cache.out", every_type(), update_cache},
          {"llama::update_cache_with_indices.out", every_type(), update_cache_at},
          // An output is a mean of values of up to 4, which may cancel.
          {"llama::custom_sdpa.out", floats, sdpa, 8, 4},
          {"llama::sdpa_with_kv_cache.out", floats, sdpa_with_cache, 8, 4},
          {"llama::custom_quantized_sdpa.out", {Type::Float}, quantized_sdpa, 8, 4}};
}

}  // namespace lanewise::et::test
