#include "test/support/sample_calls.h"

#include <algorithm>
#include <utility>

#include "test/support/family_calls.h"
#include "test/support/random_tensor.h"

namespace lanewise::test {
namespace {

// With every option, and no dense last axis. The second key is hidden and its value's scale is NaN, and the first
// head's mask has no ordinary entry: each of these makes rows take a second, more careful pass.
AttentionCall heavy_attention(Random& random, size_t queries, size_t keys, size_t size) {
  using Call = AttentionCall;
  const auto transposed = [&](lw_datatype type, size_t heads, size_t height, size_t width) {
    return Tensor(type, Dims{1, heads, width, height}).permuted({0, 1, 3, 2});
  };
  Call call(transposed(lw_f16, 3, queries, size), transposed(lw_s8, 1, keys, size), transposed(lw_s8, 1, keys, size),
            transposed(lw_bf16, 3, queries, size));
  call.flags = LW_FLAG_CAUSAL;
  call.params.softcap = 30;
  call[Call::kMask] = transposed(lw_bf16, 3, queries, keys);
  for (const Call::Index i : {Call::kKeyZeroPoints, Call::kValueZeroPoints}) call[i] = Tensor(lw_s8, Dims{keys});
  call[Call::kSinks] = Tensor(lw_f32, Dims{3});
  for (const Tensor& input : call.inputs) fill_ordinary(random, input);
  for (const Call::Index i : {Call::kKeyScales, Call::kValueScales}) call[i] = Tensor(lw_f32, Dims{keys}).fill({0.02});
  call[Call::kValueScales].set(1, kNan);
  call[Call::kMask].slice({}, {1, 1, queries, keys}).fill({-3e38});
  call[Call::kMask].slice({0, 0, 0, 1}, {1, 3, queries, 1}).fill({-kInfinity});
  call[Call::kLogSums] = Tensor(lw_f32, Dims{1, 3, queries});
  return call;
}

}  // namespace

std::vector<std::unique_ptr<NdCall>> sample_calls(size_t rows, size_t columns) {
  Random random(rows);
  const auto filled = [&](lw_format format, const Layout& layout) {
    Tensor tensor(format, layout);
    fill_ordinary(random, tensor);
    return tensor;
  };
  const Dims dims{rows, columns};
  const Layout transposed(dims, {1, static_cast<ptrdiff_t>(rows)});
  const lw_format qs8{lw_qs8, 0.03F, 2};
  const Tensor halves = filled(plain(lw_f16), transposed);
  const Tensor codes = filled(qs8, transposed);
  const Tensor integers = filled(plain(lw_s64), dims);
  const Tensor complexes = filled(plain(lw_c128), transposed);
  const Tensor row = filled(plain(lw_bf16), Dims{columns});

  std::vector<std::unique_ptr<NdCall>> calls;
  const auto add = [&](auto call) { calls.push_back(std::make_unique<decltype(call)>(std::move(call))); };
  add(UnaryCall(lw_unary_sin, halves, {qs8, dims}));
  add(UnaryCall(lw_unary_gelu, codes, {qs8, dims}));
  add(UnaryCall(lw_unary_convert, integers, {lw_f8e5m2, transposed}));
  add(BinaryCall(lw_binary_pow, codes, row, {lw_f16, dims}));
  add(BinaryCall(lw_binary_divide, complexes, integers, {lw_c64, transposed}));
  add(BinaryCall(lw_binary_logical_xor, halves, integers, {lw_bool, transposed}));
  add(SelectCall(codes.reinterpreted(plain(lw_bool)), complexes, filled(plain(lw_c128), Dims{}), {lw_c128, dims}));

  add(ReduceCall(lw_reduce_mean, halves, {qs8, Dims{rows, 1}}));
  add(ReduceCall(lw_reduce_sum, halves, {lw_f32, Dims{1, 1}}));
  add(ReduceCall(lw_reduce_argmax, integers, {lw_s64, Dims{1, columns}}));
  add(ReduceCall(lw_reduce_argmin, codes, {lw_s64, Dims{1, 1}}));

  for (const int axis : {0, 1}) {
    add(SoftmaxCall(codes, axis, {lw_bf16, transposed}));
    NormCall norm(lw_norm_layer, codes, axis, {lw_f16, transposed});
    norm.inputs[NormCall::kWeight] = norm.inputs[NormCall::kBias] = axis == 0 ? row.expanded(dims) : row;
    for (const size_t statistic : {NormCall::kMean, NormCall::kInverseDeviation}) {
      norm.outputs[statistic] = Tensor(lw_f32, Dims{axis == 0 ? 1 : rows});
    }
    add(norm);
  }

  // Attention's frames have a fixed size, so small calls will do. One query's keys are enough to be cut into parts.
  add(heavy_attention(random, std::min<size_t>(rows, 20), 9, std::min<size_t>(columns, 70)));
  add(heavy_attention(random, 1, 260, std::min<size_t>(columns, 17)));

  for (const lw_scheme& scheme : {lw_scheme{lw_per_tensor, 0, 0, lw_f16, lw_s32},
                                  {lw_per_channel, 1, 0, lw_bf16, lw_s32},
                                  {lw_per_group, 1, 32, lw_f16, lw_s32}}) {
    const Tensor scales = filled(plain(scheme.scale_type), scale_dims(scheme, dims));
    const Tensor zero_points = filled(plain(lw_s32), scales.dims());
    add(QuantizerCall({Direction::kDynamic, scheme}, {halves, scales.blank(), zero_points.blank(), {lw_s16, dims}}));
    if (scheme.policy != lw_per_group) continue;
    add(QuantizerCall({Direction::kQuantize, scheme}, {halves, scales, zero_points, {lw_u4, dims}}));
    add(QuantizerCall({Direction::kDequantize, scheme},
                      {codes.reinterpreted(plain(lw_s8)), scales, zero_points, {lw_bf16, dims}}));
  }
  return calls;
}

}  // namespace lanewise::test
