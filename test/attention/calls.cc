#include "test/attention/calls.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

constexpr lw_datatype kModelFloats[] = {lw_f32, lw_f32, lw_f16, lw_bf16};  // F32 has the most paths.
constexpr Call::Index kScales[] = {Call::kKeyScales, Call::kValueScales};
constexpr Call::Index kZeroPoints[] = {Call::kKeyZeroPoints, Call::kValueZeroPoints};

// Codes span their type, and the scales of add_quantization bring them to about unit deviation.
Tensor filled_normally(Random& random, const Tensor& tensor) {
  for (size_t i = 0; i < tensor.size(); i++) tensor.set(i, random.normal() * (tensor.type() == lw_s8 ? 50 : 1));
  return tensor;
}

void add_quantization(Random& random, Call& call, const Layout& layout) {
  for (const Call::Index i : kScales) {
    call[i] = Tensor(lw_f32, layout, random.pick(kGuards));
    for (size_t n = 0; n < call[i].size(); n++) call[i].set(n, random.uniform(0.01, 0.02));
  }
  for (const Call::Index i : kZeroPoints) call[i] = filled_normally(random, {lw_s8, layout, random.pick(kGuards)});
}

float usual_scale(size_t size) { return 1 / std::sqrt(static_cast<float>(std::max<size_t>(size, 1))); }

Sizes random_sizes(Random& random) {
  const auto head_size = [&] {
    if (random.one_in(8)) return random.one_in(2) ? random.below(513) : random.pick<size_t>({128, 256, 511, 512});
    return random.one_in(2) ? 1 + random.below(36) : random.pick<size_t>({8, 16, 32, 40, 64, 80, 96});
  };
  Sizes sizes{};
  sizes.batch = random.pick<size_t>({1, 1, 2, 3});
  sizes.key_heads = random.pick<size_t>({1, 1, 2, 3, 5, 12});
  size_t group = random.pick<size_t>({1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 17});
  sizes.queries = random.one_in(3) ? 1 : 2 + random.below(random.pick<size_t>({4, 30, 130}));
  sizes.keys = 1 + random.below(random.pick<size_t>({10, 70, 200, sizes.queries == 1 ? 1200U : 300U}));
  sizes.size = head_size();
  sizes.value_size = random.one_in(3) ? head_size() : sizes.size;

  // Shrinking an axis at random leaves each of them large in some cases.
  size_t* const axes[] = {&sizes.batch, &sizes.key_heads, &group, &sizes.queries, &sizes.keys};
  const uint64_t most_work = random.one_in(16) ? 600000 : 60000;
  while (uint64_t{sizes.batch} * sizes.key_heads * group * sizes.queries * sizes.keys *
             (sizes.size + sizes.value_size + 32) >
         most_work) {
    size_t& axis = *random.pick(axes);
    axis -= axis / 2;
  }
  if (random.one_in(12))
    *random.pick({axes[0], axes[1], axes[2], axes[3], axes[4], &sizes.size, &sizes.value_size}) = 0;
  sizes.heads = group * sizes.key_heads;
  return sizes;
}

// Unlike random_broadcast_source, it never gives the shape that means an absent tensor.
Dims random_source_of(Random& random, const Dims& dims) {
  const Dims source = random_broadcast_source(random, dims);
  return source == Dims{0} ? dims : source;
}

// Hides scattered keys, or a stretch at each end of a row, which may cover whole blocks or the whole row.
void fill_mask(Random& random, const Tensor& mask, double hidden) {
  const size_t width = mask.dims().empty() ? 1 : mask.dims().back();
  const bool is_scattered = random.one_in(3), is_biased = random.one_in(2), rows_differ = random.one_in(2);
  size_t begin = 0, end = 0;
  for (size_t i = 0; i < mask.size(); i++) {
    if (i == 0 || (rows_differ && i % width == 0)) {
      begin = random.one_in(2) ? random.below(width) : 0;
      end = random.one_in(2) ? begin + random.below(width - begin + 1) : width;
    }
    const bool is_visible = i % width >= begin && i % width < end && !(is_scattered && random.one_in(3));
    if (mask.type() == lw_bool) {
      mask.set_element(i, {is_visible ? 1 + random.below(255) : 0});
    } else if (is_visible) {
      mask.set(i, is_biased ? random.normal() : random.pick({0.0, -0.0}));
    } else {
      mask.set(i, random.one_in(20) ? -kInfinity : hidden);
    }
  }
}

Tensor random_integers(Random& random, size_t count, int min, int max) {
  const Tensor tensor(lw_s32, Dims{count}, random.pick(kGuards));
  for (size_t i = 0; i < count; i++) tensor.set(i, random.between(min, max));
  return tensor;
}

// Puts a NaN into a few keys, values or scales, which some rows may see and others not.
void poison(Random& random, const Call& call) {
  for (int n = 0; n < 3; n++) {
    const Tensor& tensor =
        call[call.has(Call::kKeyScales) ? random.pick(kScales) : random.pick({Call::kKey, Call::kValue})];
    if (tensor.size() != 0) tensor.set(random.below(tensor.size()), kNan);
  }
}

// Cuts a tensor along the axis that is this far from its end, unless it broadcasts there.
void cut(Call& call, Call::Index i, size_t from_end, Stretch stretch) {
  const size_t rank = call[i].dims().size();
  if (!call.has(i) || rank < from_end || call[i].dims()[rank - from_end] == 1) return;
  call[i] = stretch_of(call[i], rank - from_end, stretch);
}

Call with_own_outputs(Call call) {
  const Dims& dims = call[Call::kQuery].dims();
  call[Call::kOutput] =
      Tensor(call[Call::kOutput].type(), Dims{dims[0], dims[1], dims[2], call[Call::kValue].dims()[3]});
  if (call.has(Call::kLogSums)) call[Call::kLogSums] = Tensor(lw_f32, Dims{dims[0], dims[1], dims[2]});
  return call;
}

}  // namespace

Tensor normal_tensor(lw_datatype type, const Dims& dims, uint64_t seed) {
  Random random(seed);
  return filled_normally(random, {type, dims});
}

Tensor token_major(lw_datatype type, const Dims& dims, Guard guard) {
  return Tensor(type, Dims{dims[0], dims[2], dims[1], dims[3]}, guard).permuted({0, 2, 1, 3});
}

Tensor integers(const std::vector<double>& values) { return Tensor(lw_s32, Dims{values.size()}).fill(values); }

Call normal_call(const Sizes& sizes, lw_datatype cache, uint32_t flags) {
  const auto [batch, heads, key_heads, queries, keys, size, value_size] = sizes;
  Call call(
      normal_tensor(lw_f32, {batch, heads, queries, size}, 2), normal_tensor(cache, {batch, key_heads, keys, size}, 3),
      normal_tensor(cache, {batch, key_heads, keys, value_size}, 4), {lw_f32, Dims{batch, heads, queries, value_size}});
  call.flags = flags;
  call.params.scale = usual_scale(size);
  call[Call::kLogSums] = Tensor(lw_f32, Dims{batch, heads, queries});
  Random random(5);
  if (cache == lw_s8) add_quantization(random, call, Dims{batch, key_heads, keys});
  return call;
}

Call random_call(Random& random) {
  const auto [batch, heads, key_heads, queries, keys, size, value_size] = random_sizes(random);
  const bool is_token_major = random.one_in(4);
  const auto place = [&](lw_datatype type, const Dims& dims, Role role) {
    if (is_token_major && dims.size() == 4) return token_major(type, dims, random.pick(kGuards));
    return random.one_in(2) ? Tensor(type, dims, random.pick(kGuards))
                            : random_placement(random, plain(type), dims, role);
  };
  const bool is_in_place = size == value_size && random.one_in(5);
  const lw_datatype cache = random.pick(kCacheTypes);
  const Tensor query =
      place(random.pick(kModelFloats), {batch, heads, queries, size}, is_in_place ? Role::kOutput : Role::kInput);
  const Tensor key = place(cache, {batch, key_heads, keys, size}, Role::kInput);
  const Tensor value = place(cache, {batch, key_heads, keys, value_size}, Role::kInput);
  Call call(query, key, value,
            is_in_place ? query : place(random.pick(kModelFloats), {batch, heads, queries, value_size}, Role::kOutput));
  for (const Tensor& input : call.inputs) filled_normally(random, input);

  if (cache == lw_s8) {
    add_quantization(random, call,
                     random_layout(random, random_source_of(random, {batch, key_heads, keys}), Role::kInput));
    for (const Call::Index i : kZeroPoints) {
      if (random.one_in(2)) call[i] = no_tensor();
    }
  }
  call.params.scale = usual_scale(size) * random.pick({1.0F, 1.0F, 0.3F, 2.0F});
  if (random.one_in(4)) call.params.softcap = random.pick({0.5F, 3.0F, 50.0F});
  if (random.one_in(2)) call.flags |= LW_FLAG_ZERO_MASKED_ROWS;
  if (random.one_in(2)) {
    call.flags |= LW_FLAG_CAUSAL;
    if (random.one_in(2)) call.params.window = 1 + random.below(keys + 2);
    if (random.one_in(2)) call[Call::kPositions] = random_integers(random, batch, -2, static_cast<int>(keys) + 2);
  }
  if (random.one_in(3)) call[Call::kKeyCounts] = random_integers(random, batch, 0, static_cast<int>(keys));
  if (random.one_in(4)) call[Call::kSinks] = filled_normally(random, {lw_f32, Dims{heads}});
  if (random.one_in(2)) call[Call::kLogSums] = Tensor(lw_f32, Dims{batch, heads, queries}, random.pick(kGuards));

  double hidden = -kInfinity;
  if (random.one_in(2)) {
    const lw_datatype type = random.pick({lw_bool, lw_bool, lw_f32, lw_f32, lw_f16, lw_bf16});
    if (type != lw_bool) hidden = random.pick({-kInfinity, lowest_value(type), lowest_value(type), -10000.0});
    call[Call::kMask] = place(type, random_source_of(random, {batch, heads, queries, keys}), Role::kInput);
    fill_mask(random, call[Call::kMask], hidden);
  }
  // A key under a mask of -10000 is visible, but weighs nothing, so a NaN in its value may or may not show.
  if (hidden < -1e30 && random.one_in(4)) poison(random, call);
  return call;
}

Call with_random_strides(Random& random, Call call) {
  for (const Call::Index i : {Call::kQuery, Call::kKey, Call::kValue, Call::kMask, Call::kOutput}) {
    if (call.has(i))
      call[i] = random_placement(random, call[i].format(), call[i].dims(), Role::kOutput).assign(call[i]);
  }
  const Layout of_scales = random_layout(random, call[Call::kKeyScales].dims(), Role::kOutput);
  for (const Call::Index i : {kScales[0], kScales[1], kZeroPoints[0], kZeroPoints[1]}) {
    if (call.has(i)) call[i] = call[i].copy_as(of_scales);
  }
  call[Call::kLogSums] = call[Call::kLogSums].blank();
  return call;
}

Tensor stretch_of(const Tensor& tensor, size_t axis, Stretch stretch) {
  Dims start(axis + 1), extent = tensor.dims();
  start[axis] = stretch.first;
  extent[axis] = stretch.count;
  return tensor.slice(start, extent);
}

Call only_batch_entries(Call call, Stretch entries) {
  for (const Call::Index i : {Call::kQuery, Call::kKey, Call::kValue, Call::kMask}) cut(call, i, 4, entries);
  for (const Call::Index i : {kScales[0], kScales[1], kZeroPoints[0], kZeroPoints[1]}) cut(call, i, 3, entries);
  for (const Call::Index i : {Call::kKeyCounts, Call::kPositions}) cut(call, i, 1, entries);
  return with_own_outputs(call);
}

Call only_queries(Call call, Stretch queries) {
  for (const Call::Index i : {Call::kQuery, Call::kMask}) cut(call, i, 2, queries);
  return with_own_outputs(call);
}

Call only_keys(Call call, Stretch keys) {
  for (const Call::Index i : {Call::kKey, Call::kValue}) cut(call, i, 2, keys);
  for (const Call::Index i : {Call::kMask, kScales[0], kScales[1], kZeroPoints[0], kZeroPoints[1]})
    cut(call, i, 1, keys);
  return with_own_outputs(call);
}

}  // namespace lanewise::test
