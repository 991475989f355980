// Exact results never change between releases. test/release/digests.txt holds what the library of release 0.2.0 gave
// for these cases, and nothing rewrites it. The other suites show that the results are right; this one, that they stay.
#include <gtest/gtest.h>
#include <lanewise.h>

#include <cmath>
#include <string>
#include <vector>

#include "test/reference/codec.h"
#include "test/support/digest.h"
#include "test/support/graph.h"
#include "test/support/isa.h"
#include "test/support/operator.h"
#include "test/support/random.h"

namespace lanewise::test {
namespace {

// Every tensor is [kRows, kColumns], and every vector backend has whole and partial steps in a row.
constexpr size_t kRows = 6, kColumns = 150, kCount = kRows * kColumns;
constexpr size_t kDims[] = {kRows, kColumns};
constexpr lw_layout kLayout = {2, kDims, nullptr};

// The lists are those of the release, so they do not grow with the library.
constexpr lw_datatype kFloats[] = {lw_f32, lw_f16, lw_bf16};
constexpr lw_datatype kUnaryTypes[] = {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_qu8};
constexpr lw_datatype kBinaryTypes[] = {lw_s8,  lw_u8,  lw_s16, lw_s32,  lw_s64, lw_f16, lw_bf16,
                                        lw_f32, lw_f64, lw_c64, lw_c128, lw_qs8, lw_qu8};
constexpr lw_datatype kCastTypes[] = {lw_f32, lw_f16, lw_bf16, lw_f64,      lw_c64,   lw_c128, lw_bool,
                                      lw_s8,  lw_u8,  lw_s16,  lw_u16,      lw_s32,   lw_u32,  lw_s64,
                                      lw_u64, lw_qs8, lw_qu8,  lw_f8e4m3fn, lw_f8e5m2};
constexpr lw_datatype kCodeTypes[] = {lw_s8, lw_u8, lw_s16, lw_u16, lw_s4, lw_u4, lw_f8e4m3fn, lw_f8e5m2};

bool has_two_parts(lw_datatype type) { return type == lw_c64 || type == lw_c128; }
bool is_plain_integer(lw_datatype type) { return !is_float(type) && !has_two_parts(type) && !is_quantized(type); }

lw_format format_for(lw_datatype type) {
  return is_quantized(type) ? lw_format{type, 0.07F, type == lw_qs8 ? -3 : 120} : plain(type);
}

// kCount elements, held as real numbers.
class Values {
 public:
  explicit Values(lw_datatype type)
      : part_(has_two_parts(type) ? (type == lw_c64 ? lw_f32 : lw_f64) : type),
        parts_(has_two_parts(type) ? 2 * kCount : kCount),
        words_(parts_) {}

  // Any bits, ordinary values, ties and special values, in equal shares.
  static Values mixed(lw_datatype type, uint64_t seed) {
    Values values(type);
    Random random(seed);
    for (size_t i = 0; i < values.parts_; i++) {
      store_bits(values.part_, values.data(), i, random.bits() >> (64 - bits_of(values.part_)));
      const double ordinary = random.uniform(-9, 9);
      const double tie = random.between(-300, 300) / 2.0;
      const double special = random.pick({0.0, -0.0, 1.0, -1.0, kInfinity, -kInfinity, kNan});
      if (!random.one_in(4)) store(values.part_, values.data(), i, random.pick({ordinary, tie, special}));
      // copysign would show the sign of a NaN, which is free.
      if (std::isnan(load(values.part_, values.data(), i))) store(values.part_, values.data(), i, kNan);
    }
    return values;
  }

  static Values between(lw_datatype type, double min, double max) {
    Values values(type);
    Random random(3);
    for (size_t i = 0; i < kCount; i++) store(type, values.data(), i, random.uniform(min, max));
    return values;
  }

  void* data() { return words_.data(); }
  lw_tensor as(lw_datatype type, lw_layout layout = kLayout) { return {format_for(type), layout, data()}; }
  void add_to(Digest& digest) const { digest.add(part_, words_.data(), parts_); }

 private:
  lw_datatype part_;
  size_t parts_;
  std::vector<uint64_t> words_;
};

void expect_released(const std::string& name, const Digest& digest) {
  static const Digests released = read_digests("test/release/digests.txt");
  ASSERT_FALSE(released.empty()) << "cannot read test/release/digests.txt: run this from the repository's root";
  const auto entry = released.find(name);
  EXPECT_TRUE(entry != released.end() && std::stoull(entry->second, nullptr, 16) == digest.value())
      << "not as released: " << name << ' ' << (testing::Message() << std::hex << digest.value());
}

void add_unary(Digest& digest, lw_unary_kind kind, lw_datatype from, lw_datatype to, uint32_t flags) {
  lw_unary_params params = {};
  if (kind == lw_unary_clamp) params.clamp = {-1.3F, 6};
  if (kind == lw_unary_leaky_relu) params.leaky_relu = {0.01F};
  if (kind == lw_unary_hardsigmoid) params.hardsigmoid = {0.2F, 0.5F};
  const bool has_params = kind == lw_unary_clamp || kind == lw_unary_leaky_relu || kind == lw_unary_hardsigmoid;
  Values output(to);
  require(lw_run_unary_nc(kind, has_params ? &params : nullptr, format_for(from), format_for(to), nullptr, flags, kRows,
                          kColumns, kColumns, kColumns, Values::mixed(from, 1).data(), output.data(), nullptr));
  output.add_to(digest);
}

using Released = IsaTest;
LANEWISE_ON_EVERY_ISA(Released);

TEST_P(Released, CorrectlyRoundedUnaryKinds) {
  for (const lw_unary_kind kind : {lw_unary_abs, lw_unary_negate, lw_unary_sign, lw_unary_square, lw_unary_round,
                                   lw_unary_ceil, lw_unary_floor, lw_unary_trunc, lw_unary_clamp, lw_unary_relu,
                                   lw_unary_leaky_relu, lw_unary_hardsigmoid, lw_unary_reciprocal, lw_unary_sqrt}) {
    Digest digest;
    for (const lw_datatype from : kUnaryTypes) {
      for (const lw_datatype to : kUnaryTypes) add_unary(digest, kind, from, to, 0);
    }
    expect_released(std::string("unary/") + lw_unary_name(kind), digest);
  }
}

TEST_P(Released, Casts) {
  for (const lw_datatype from : kCastTypes) {
    Digest digest;
    for (const lw_datatype to : kCastTypes) {
      if (has_two_parts(from) && !has_two_parts(to) && to != lw_bool) continue;
      for (const uint32_t flags : {0U, LW_FLAG_SATURATE}) add_unary(digest, lw_unary_convert, from, to, flags);
    }
    expect_released(std::string("cast/") + lw_datatype_name(from), digest);
  }
}

void add_binary(Digest& digest, lw_binary_kind kind, lw_datatype a_type, lw_datatype b_type, bool has_alpha) {
  lw_datatype promoted = lw_datatype_undefined;
  require(lw_promote_types(a_type, b_type, &promoted));
  if (has_two_parts(promoted) && kind > lw_binary_divide) return;
  if (is_plain_integer(promoted) && kind > lw_binary_squared_difference) return;

  lw_scalar alpha = {lw_f64, 0.3, 0, 0};
  if (is_plain_integer(promoted)) alpha = {lw_s64, 0, 0, 3};
  if (has_two_parts(promoted)) alpha = {lw_c128, 0.3, -1.7, 0};
  const lw_datatype output_type = a_type == b_type ? a_type : promoted;
  Values a = Values::mixed(a_type, 1), b = Values::mixed(b_type, 2), output(output_type);
  Operator op;
  require(lw_create_binary_nd(kind, has_alpha ? &alpha : nullptr, format_for(a_type), format_for(b_type),
                              format_for(output_type), nullptr, 0, op.out()));
  require(lw_reshape_binary_nd(op, &kLayout, &kLayout, &kLayout));
  require(lw_setup_binary_nd(op, a.data(), b.data(), output.data()));
  require(lw_run_operator(op, nullptr));
  output.add_to(digest);
}

// The kinds after prelu hold an approximated function.
TEST_P(Released, BinaryKinds) {
  for (int value = lw_binary_add; value <= lw_binary_prelu; value++) {
    const auto kind = static_cast<lw_binary_kind>(value);
    for (const lw_datatype type : kBinaryTypes) {
      Digest digest;
      add_binary(digest, kind, type, type, false);
      if (kind <= lw_binary_rsub) add_binary(digest, kind, type, type, true);
      if (digest.value() == Digest().value()) continue;  // The kind does not take this type.
      expect_released(std::string("binary/") + lw_binary_name(kind) + '/' + lw_datatype_name(type), digest);
    }
  }
}

TEST_P(Released, BinaryMixesOfTypes) {
  for (const lw_datatype a : kBinaryTypes) {
    Digest digest;
    for (const lw_datatype b : kBinaryTypes) add_binary(digest, lw_binary_rsub, a, b, true);
    expect_released(std::string("mixed/") + lw_datatype_name(a), digest);
  }
}

// Each policy, with each float type for values and scales, and with zero points where the codes take them.
std::vector<lw_scheme> schemes_for(lw_datatype codes) {
  const lw_datatype zero_points = is_float(codes) ? lw_datatype_undefined : codes;
  const lw_datatype symmetric_if_signed = lowest_value(codes) < 0 ? lw_datatype_undefined : codes;
  return {{lw_per_tensor, 0, 0, lw_f32, zero_points},
          {lw_per_channel, -1, 0, lw_f16, symmetric_if_signed},
          {lw_per_token, -1, 0, lw_f32, symmetric_if_signed},
          {lw_per_group, -1, 32, lw_bf16, zero_points}};
}

// The scales and zero points of a scheme: inputs, or for dynamic quantize outputs.
struct Parameters {
  Values scales, zero_points;
  bool is_symmetric;

  explicit Parameters(const lw_scheme& scheme, lw_datatype codes)
      : scales(Values::between(scheme.scale_type, 0.02, 1.5)),
        zero_points(Values::between(codes, -5, 9)),
        is_symmetric(scheme.zero_point_type == lw_datatype_undefined) {}
  void* zero_points_or_null() { return is_symmetric ? nullptr : zero_points.data(); }
};

void add_quantize(Digest& digest, lw_datatype from, lw_datatype to, const lw_scheme& scheme, lw_convention convention) {
  Values input = Values::mixed(from, 1), output(to);
  Parameters parameters(scheme, to);
  store(scheme.scale_type, parameters.scales.data(), 0, 1);  // So that the input's ties stay ties.
  Operator op;
  require(lw_create_quantize_nd(from, to, &scheme, convention, nullptr, 0, op.out()));
  require(lw_reshape_quantize_nd(op, &kLayout, nullptr, &kLayout));
  require(lw_setup_quantize_nd(op, input.data(), parameters.scales.data(), parameters.zero_points_or_null(),
                               output.data()));
  require(lw_run_operator(op, nullptr));
  output.add_to(digest);
}

void add_dynamic_quantize(Digest& digest, lw_datatype from, lw_datatype to, const lw_scheme& scheme,
                          lw_convention convention) {
  for (Values input : {Values::between(from, -3, 8), Values::mixed(from, 1)}) {
    Values output(to);
    Parameters parameters(scheme, to);
    Operator op;
    require(lw_create_dynamic_quantize_nd(from, to, &scheme, convention, nullptr, 0, op.out()));
    require(lw_reshape_dynamic_quantize_nd(op, &kLayout, nullptr, &kLayout));
    require(lw_setup_dynamic_quantize_nd(op, input.data(), parameters.scales.data(), parameters.zero_points_or_null(),
                                         output.data()));
    require(lw_run_operator(op, nullptr));
    for (const Values* values : {&output, &parameters.scales, &parameters.zero_points}) values->add_to(digest);
  }
}

void add_dequantize(Digest& digest, lw_datatype from, lw_datatype to, const lw_scheme& scheme) {
  Values input = Values::mixed(from, 1), output(to);
  Parameters parameters(scheme, from);
  Operator op;
  require(lw_create_dequantize_nd(from, to, &scheme, 0, op.out()));
  require(lw_reshape_dequantize_nd(op, &kLayout, nullptr, &kLayout));
  require(lw_setup_dequantize_nd(op, input.data(), parameters.scales.data(), parameters.zero_points_or_null(),
                                 output.data()));
  require(lw_run_operator(op, nullptr));
  output.add_to(digest);
}

TEST_P(Released, Quantizers) {
  for (const lw_datatype codes : kCodeTypes) {
    Digest quantized, dynamic, dequantized;
    for (const lw_scheme& scheme : schemes_for(codes)) {
      for (const lw_datatype real : kFloats) {
        for (const lw_convention convention : {lw_convention_onnx, lw_convention_pytorch, lw_convention_tflite}) {
          add_quantize(quantized, real, codes, scheme, convention);
          add_dynamic_quantize(dynamic, real, codes, scheme, convention);
        }
        add_quantize(quantized, real, codes, scheme, lw_convention_multiplier);
        add_dequantize(dequantized, codes, real, scheme);
      }
    }
    const std::string name = lw_datatype_name(codes);
    expect_released("quantize/" + name, quantized);
    expect_released("dynamic_quantize/" + name, dynamic);
    expect_released("dequantize/" + name, dequantized);
  }
}

TEST_P(Released, DequantizedAccumulators) {
  Digest digest;
  for (const lw_scheme& scheme : schemes_for(lw_s32)) {
    for (const lw_datatype real : kFloats) add_dequantize(digest, lw_s32, real, scheme);
  }
  expect_released("dequantize/s32", digest);
}

TEST_P(Released, ComparisonsAndLogic) {
  for (int value = lw_binary_equal; value <= lw_binary_logical_xor; value++) {
    const auto kind = static_cast<lw_binary_kind>(value);
    Digest digest;
    for (const lw_datatype type : kBinaryTypes) {
      if (has_two_parts(type) && kind > lw_binary_not_equal) continue;
      for (const lw_datatype other : {type, lw_f32}) {
        Values a = Values::mixed(type, 1), b = Values::mixed(other, 2), output(lw_bool);
        const lw_tensor tensors[] = {a.as(type), b.as(other), output.as(lw_bool)};
        require(lw_run_binary_nd(kind, nullptr, tensors, tensors + 1, tensors + 2, nullptr, 0, nullptr));
        output.add_to(digest);
      }
    }
    expect_released(std::string("binary/") + lw_binary_name(kind), digest);
  }
}

TEST_P(Released, SelectsAndTransposes) {
  constexpr ptrdiff_t kTurned[] = {1, kRows};
  Digest selected, transposed;
  for (const lw_datatype type : kCastTypes) {
    Values condition = Values::mixed(lw_bool, 3), a = Values::mixed(type, 1), b = Values::mixed(type, 2), output(type);
    lw_tensor tensors[] = {condition.as(lw_bool), a.as(type), b.as(type), output.as(type)};
    require(lw_run_select_nd(tensors, tensors + 1, tensors + 2, tensors + 3, 0, nullptr));
    output.add_to(selected);
    tensors[1].layout.strides = kTurned;
    require(lw_run_unary_nd(lw_unary_convert, nullptr, tensors + 1, tensors + 3, nullptr, 0, nullptr));
    output.add_to(transposed);
  }
  expect_released("select", selected);
  expect_released("transpose", transposed);
}

// A sum of floats is rounded, but its order is fixed, and so are its bits.
TEST_P(Released, Reductions) {
  constexpr size_t kShapes[][2][2] = {{{kRows, kColumns}, {kRows, 1}},
                                      {{kRows, kColumns}, {1, kColumns}},
                                      {{kColumns, kRows}, {kColumns, 1}},
                                      {{kColumns, kRows}, {1, kRows}},
                                      {{30, 30}, {30, 1}},
                                      {{1, kCount}, {1, 1}}};
  for (int value = lw_reduce_sum; value <= lw_reduce_argmax; value++) {
    const auto kind = static_cast<lw_reduce_kind>(value);
    Digest digest;
    for (const lw_datatype from : {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_qu8, lw_s8, lw_u8, lw_s16, lw_s32, lw_s64}) {
      if (kind == lw_reduce_mean && is_plain_integer(from)) continue;
      lw_datatype to = kind > lw_reduce_all ? lw_s64 : (kind > lw_reduce_max ? lw_bool : from);
      if (kind <= lw_reduce_mean) to = is_plain_integer(from) ? lw_s64 : lw_f32;
      for (Values input : {Values::between(from, -3, 8), Values::mixed(from, 1)}) {
        for (const auto& [whole, reduced] : kShapes) {
          Values output(to);
          const lw_tensor x = input.as(from, {2, whole, nullptr}), y = output.as(to, {2, reduced, nullptr});
          require(lw_run_reduce_nd(kind, &x, &y, 0, nullptr));
          output.add_to(digest);
        }
      }
    }
    expect_released(std::string("reduce/") + lw_reduce_name(kind), digest);
  }
}

// Each kind of node that is exact, and a rotary embedding.
TEST_P(Released, FusedGraphs) {
  Graph mixed = graph_of_inputs(4), rotary = graph_of_inputs(4);
  const Node sum = mixed.round_to(plain(lw_f16), mixed.add(mixed.multiply(0, 1), 2));
  const Node chosen = mixed.select(mixed.binary(lw_binary_less, 0, 3), mixed.fma(sum, 1, 3), mixed.constant(0.3F));
  const Node mean_square = mixed.reduce(lw_reduce_mean, mixed.unary(lw_unary_square, chosen));
  mixed.outputs = {chosen, mixed.binary(lw_binary_divide, sum, mixed.unary(lw_unary_sqrt, mean_square))};
  const Node a_cos = rotary.multiply(0, 2), b_sin = rotary.multiply(1, 3), b_cos = rotary.multiply(1, 2);
  rotary.outputs = {rotary.binary(lw_binary_subtract, a_cos, b_sin), rotary.add(b_cos, rotary.multiply(0, 3))};

  Digest digest;
  for (const Graph& graph : {mixed, rotary}) {
    for (const lw_datatype type : kFloats) {
      Values tensors[] = {Values::between(type, -3, 8),
                          Values::between(type, 2, -1),
                          Values::between(type, -1, 0.1),
                          Values::between(type, 5, -7),
                          Values(type),
                          Values(type)};
      std::vector<lw_tensor> given;
      for (Values& values : tensors) given.push_back(values.as(type));
      const lw_graph nodes = {4, graph.nodes.size(), 2, graph.nodes.data(), graph.outputs.data()};
      require(lw_run_fused_nd(&nodes, given.data(), &given[4], 0, nullptr));
      for (size_t k = 4; k < 6; k++) tensors[k].add_to(digest);
    }
  }
  expect_released("fused", digest);
}

}  // namespace
}  // namespace lanewise::test
