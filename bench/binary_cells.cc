#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "bench/cells.h"
#include "test/reference/unary.h"

namespace lanewise::bench {
namespace {

// `a` has the output's shape, and element i of the output takes element `i / b_repeats % b.elements()` of `b`.
struct Shapes {
  Shape a{{kElements}};
  Shape b = a;
  size_t b_repeats = 1;
};

// Never near zero, so that every quotient exists in every type.
double divisors(double u) { return u < 0.5 ? -6 + 9.8 * u : -3.8 + 9.8 * u; }

const std::map<lw_binary_kind, lw_unary_kind>& gate_activations() {
  static const std::map<lw_binary_kind, lw_unary_kind> activations = {
      {lw_binary_swiglu, lw_unary_silu}, {lw_binary_geglu, lw_unary_gelu}, {lw_binary_geglu_tanh, lw_unary_gelu_tanh}};
  return activations;
}

double reference(lw_binary_kind kind, double a, double b) {
  switch (kind) {
    case lw_binary_add:
      return a + b;
    case lw_binary_subtract:
      return a - b;
    case lw_binary_rsub:
      return b - a;
    case lw_binary_multiply:
      return a * b;
    case lw_binary_divide:
      return a / b;
    case lw_binary_minimum:
      return std::min(a, b);
    case lw_binary_maximum:
      return std::max(a, b);
    case lw_binary_squared_difference:
      return (a - b) * (a - b);
    case lw_binary_copysign:
      return std::copysign(a, b);
    case lw_binary_prelu:
      return a < 0 ? a * b : a;
    default:
      return test::UnaryFunction(gate_activations().at(kind)).reference()(a) * b;
  }
}

Operator binary_operator(lw_binary_kind kind, const Shapes& shapes, const Tensor& a, const Tensor& b,
                         const Tensor& output) {
  const lw_layout a_layout = shapes.a.layout();
  const lw_layout b_layout = shapes.b.layout();
  Operator op(lw_create_binary_nd, kind, nullptr, a.format(), b.format(), output.format(), nullptr, 0U);
  check(lw_reshape_binary_nd(op.get(), &a_layout, &b_layout, &a_layout));
  check(lw_setup_binary_nd(op.get(), a.data(), b.data(), output.data()));
  return op;
}

Job job_of(lw_binary_kind kind, lw_datatype datatype, const Shapes& shapes) {
  // Quantized operands get three different scales, as in a real graph.
  const auto scaled = [datatype](float factor) {
    lw_format format = format_of(datatype);
    format.scale *= factor;
    return format;
  };
  const Tensor a = random_tensor(scaled(1), shapes.a.elements());
  const Tensor b =
      random_tensor(scaled(1.25F), shapes.b.elements(), kind == lw_binary_divide ? divisors : signed_values, 2);
  const Tensor output(scaled(2.25F), a.size());
  const auto expected = [kind, a, b, repeats = shapes.b_repeats](size_t i) {
    return reference(kind, a[i], b[i / repeats % b.size()]);
  };
  return {binary_operator(kind, shapes, a, b, output), output.size(), {a, b}, output, expected};
}

std::function<Race()> against_xnnpack(lw_binary_kind kind, lw_datatype datatype, const Shapes& shapes = {}) {
  return [=] {
    const Job job = job_of(kind, datatype, shapes);
    return Race{job, job.done_by(peer::binary(kind, shapes.a, shapes.b, job)), kXnnpack};
  };
}

// The two passes share the output buffer, which is their best case.
Race against_two_passes(lw_binary_kind gated) {
  const lw_unary_kind activation = gate_activations().at(gated);
  const Job job = job_of(gated, lw_f32, {});
  const Operator activate = unary_operator(activation, Rows::dense(1, kElements), job.inputs[0], job.output);
  const Operator multiply = binary_operator(lw_binary_multiply, {}, job.output, job.inputs[1], job.output);
  const auto both = [activate, multiply] {
    activate();
    multiply();
  };
  return {job, job.done_by(both), "two passes"};
}

}  // namespace

void add_binary_cells(std::vector<Cell>& cells) {
  for (const lw_datatype datatype : {lw_f32, lw_f16, lw_bf16, lw_s32, lw_qs8}) {
    const lw_binary_kind last = datatype == lw_s32 ? lw_binary_squared_difference : lw_binary_prelu;
    for (auto kind = lw_binary_add; kind <= last; kind = static_cast<lw_binary_kind>(kind + 1)) {
      cells.push_back({{"binary", lw_datatype_name(datatype), lw_binary_name(kind)}, against_xnnpack(kind, datatype)});
    }
  }
  cells.push_back(
      {{"broadcast", "f32", "128x128x3-3"}, against_xnnpack(lw_binary_subtract, lw_f32, {{{128, 128, 3}}, {{3}}, 1})});
  cells.push_back({{"broadcast", "f32", "4096x16-4096x1"},
                   against_xnnpack(lw_binary_subtract, lw_f32, {{{4096, 16}}, {{4096, 1}}, 16})});

  for (const lw_binary_kind kind : {lw_binary_swiglu, lw_binary_geglu, lw_binary_geglu_tanh}) {
    cells.push_back({{"gated", "f32", lw_binary_name(kind)}, [kind] { return against_two_passes(kind); }});
  }
}

}  // namespace lanewise::bench
