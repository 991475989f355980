#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "bench/cells.h"
#include "test/reference/binary.h"
#include "test/reference/kinds.h"

namespace lanewise::bench {
namespace {

struct Shapes {
  Shape a{{kElements}};
  Shape b = a;

  [[nodiscard]] const Shape& output() const { return a.elements() >= b.elements() ? a : b; }
  [[nodiscard]] std::string name() const { return a.name() + "-" + b.name(); }
};

// Never near zero, so that every quotient exists in every type.
double divisors(double u) { return u < 0.5 ? -6 + 9.8 * u : -3.8 + 9.8 * u; }
// With signed_values as exponents, every power fits F16.
double bases(double u) { return 0.25 + 3.75 * u; }
// Often equal, and often zero.
double few_values(double u) { return std::floor(3 * u); }

// What a kind makes of two operands of one type: that type, bool, or nothing if the library refuses them.
std::optional<lw_datatype> result_type(lw_binary_kind kind, lw_datatype operands) {
  for (const lw_datatype result : {operands, lw_bool}) {
    lw_operator_t op = nullptr;
    const lw_status status = lw_create_binary_nd(kind, nullptr, format_of(operands), format_of(operands),
                                                 format_of(result), nullptr, 0, &op);
    lw_delete_operator(op);
    if (status == lw_status_success) return result;
  }
  return std::nullopt;
}

Operator binary_operator(lw_binary_kind kind, const Shapes& shapes, const Tensor& a, const Tensor& b,
                         const Tensor& output) {
  Operator op(lw_create_binary_nd, kind, nullptr, a.format(), b.format(), output.format(), nullptr, 0U);
  op.step(lw_reshape_binary_nd, shapes.a, shapes.b, shapes.output());
  op.step(lw_setup_binary_nd, a, b, output);
  return op;
}

Job job_of(lw_binary_kind kind, lw_datatype datatype, const Shapes& shapes, Form form = Form::kOperator) {
  // Quantized operands get three different scales, as in a real graph.
  const auto scaled = [](lw_datatype type, float factor) {
    lw_format format = format_of(type);
    format.scale *= factor;
    return format;
  };
  const lw_datatype result = result_type(kind, datatype).value();
  const Distribution usual = result == lw_bool ? few_values : signed_values;
  const Tensor a = random_tensor(scaled(datatype, 1), shapes.a.elements(), kind == lw_binary_pow ? bases : usual);
  const Tensor b =
      random_tensor(scaled(datatype, 1.25F), shapes.b.elements(), kind == lw_binary_divide ? divisors : usual, 2);
  const Tensor output(scaled(result, 2.25F), shapes.output().elements());
  const auto expected = [=](size_t i) {
    return test::binary_reference(kind, a[shapes.a.offset_of(i, shapes.output())],
                                  b[shapes.b.offset_of(i, shapes.output())]);
  };
  const Run run = form == Form::kOperator
                      ? binary_operator(kind, shapes, a, b, output)
                      : one_shot(lw_run_binary_nd, kind, nullptr, TensorArgument(a, shapes.a),
                                 TensorArgument(b, shapes.b), TensorArgument(output, shapes.output()), nullptr, 0U);
  return {run, output.size(), {a, b}, output, expected};
}

std::function<Race()> against_xnnpack(lw_binary_kind kind, lw_datatype datatype, const Shapes& shapes = {},
                                      Form form = Form::kOperator) {
  return [=] {
    const Job job = job_of(kind, datatype, shapes, form);
    return Race{job, job.done_by(peer::binary(kind, shapes.a, shapes.b, job, form)), kXnnpack};
  };
}

// The two passes share the output buffer, which is their best case.
Race against_two_passes(lw_binary_kind gated) {
  const lw_unary_kind activation = test::binary_definition(gated).activation.value();
  const Job job = job_of(gated, lw_f32, {});
  const Operator activate = unary_operator(activation, Rows::dense(1, kElements), job.inputs[0], job.output);
  const Operator multiply = binary_operator(lw_binary_multiply, {}, job.output, job.inputs[1], job.output);
  const auto both = [activate, multiply] {
    activate();
    multiply();
  };
  return {job, job.done_by(both), "two passes"};
}

Race against_swapped_order(const Shapes& shapes) {
  const Job job = job_of(lw_binary_multiply, lw_f32, shapes);
  const Run swapped =
      binary_operator(lw_binary_multiply, {shapes.b, shapes.a}, job.inputs[1], job.inputs[0], job.output);
  return {job, job.done_by(swapped), "swapped order"};
}

void add_binary_kind_cells(std::vector<Cell>& cells) {
  for (const lw_datatype datatype : {lw_f32, lw_f16, lw_bf16, lw_s32, lw_qs8, lw_s64, lw_bool}) {
    const char* type = lw_datatype_name(datatype);
    for (const lw_binary_kind kind : test::binary_kinds()) {
      const std::optional<lw_datatype> result = result_type(kind, datatype);
      if (result == lw_bool) {
        cells.push_back(
            {{"predicate", type, lw_binary_name(kind)}, [=] { return against_memcpy(job_of(kind, datatype, {})); }});
      } else if (result && datatype != lw_s64) {
        cells.push_back({{"binary", type, lw_binary_name(kind)}, against_xnnpack(kind, datatype)});
      }
    }
    const Shape whole = {{kElements / 128, 128}};
    const std::pair<const char*, Shapes> broadcasts[] = {
        {"scalar_a", {{}, whole}}, {"scalar_b", {whole, {}}}, {"row_b", {whole, {{kElements / 128, 1}}}}};
    for (const auto& broadcast : broadcasts) {
      cells.push_back({{"predicate", type, "less", broadcast.first},
                       [=] { return against_memcpy(job_of(lw_binary_less, datatype, broadcast.second)); }});
    }
  }
}

void add_broadcast_cells(std::vector<Cell>& cells) {
  const Shapes broadcasts[] = {
      {{{128, 128, 3}}, {{3}}},          {{{4096, 16}}, {{4096, 1}}}, {{{64, 1024}}, {{64, 1}}},
      {{{64, 1024}}, {{1024}}},          {{{kElements}}, {{1}}},      {{{8400, 4, 3}}, {{8400, 1, 3}}},
      {{{16384, 2, 2}}, {{16384, 1, 2}}}};
  for (const Shapes& shapes : broadcasts) {
    cells.push_back({{"broadcast", "f32", shapes.name()}, against_xnnpack(lw_binary_subtract, lw_f32, shapes)});
    for (const Shapes& order : {shapes, Shapes{shapes.b, shapes.a}}) {
      cells.push_back({{"order", "f32", order.name()}, [order] { return against_swapped_order(order); }});
    }
  }
}

}  // namespace

void add_binary_cells(std::vector<Cell>& cells) {
  add_binary_kind_cells(cells);
  add_broadcast_cells(cells);
  for (const lw_binary_kind kind : test::binary_kinds()) {
    if (!test::is_gated(kind)) continue;
    cells.push_back({{"gated", "f32", lw_binary_name(kind)}, [kind] { return against_two_passes(kind); }});
  }
  for (const Form form : kForms) {
    const char* family = family_of(form);
    const Shapes dense = {{{kCallElements}}};
    const Shapes broadcast = {{{4, kCallElements / 4}}, {{kCallElements / 4}}};
    cells.push_back({{family, "f32", "add"}, against_xnnpack(lw_binary_add, lw_f32, dense, form)});
    cells.push_back({{family, "f32", "add_broadcast"}, against_xnnpack(lw_binary_add, lw_f32, broadcast, form)});
    cells.push_back({{family, "f32", "less"}, against_xnnpack(lw_binary_less, lw_f32, dense, form)});
  }
}

}  // namespace lanewise::bench
