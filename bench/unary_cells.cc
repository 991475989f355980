#include <cmath>
#include <string>
#include <vector>

#include "bench/cells.h"
#include "test/reference/unary.h"

namespace lanewise::bench {
namespace {

constexpr size_t kKi = 1024;
constexpr size_t kMi = kKi * kKi;
constexpr lw_datatype kDatatypes[] = {lw_f32, lw_f16, lw_bf16, lw_qs8, lw_qu8};
// One operator that memory limits, and three that arithmetic does.
constexpr lw_unary_kind kSampleKinds[] = {lw_unary_abs, lw_unary_exp, lw_unary_sigmoid, lw_unary_gelu};

struct Spec {
  lw_unary_kind kind;
  lw_format input = format_of(lw_f32);
  lw_format output = input;
  Rows rows = Rows::dense(1, kElements);
  uint32_t flags = 0;
};

// Data that ordinary models produce, and that a careless kernel is slow on.
struct Cliff {
  const char* name;
  Distribution values;  // Null for the kind's usual ones.
  size_t misalignment;
};

constexpr Cliff kCliffs[] = {
    {"half_zeros", [](double u) { return u < 0.5 ? 0 : 12 * u - 6; }, 0},
    {"large_negative", [](double u) { return -std::pow(10.0, 1 + 3 * u); }, 0},
    {"masked", [](double u) { return u < 0.5 ? -HUGE_VAL : 12 * u - 6; }, 0},
    {"half_negative", [](double u) { return 4 * u - 2; }, 0},
    {"tiny", [](double u) { return 4e-20 * u - 2e-20; }, 0},  // Their squares are subnormal.
    {"unaligned", nullptr, 1},
};

std::vector<lw_unary_kind> kinds_from(lw_unary_kind first) {
  const std::vector<lw_unary_kind> kinds = test::unary_kinds();
  return {kinds.begin() + first, kinds.end()};
}

Distribution usual_values(lw_unary_kind kind) {
  const bool needs_positive = std::isnan(test::UnaryFunction(kind).reference()(-2));
  return needs_positive ? positive_values : signed_values;
}

Spec dense_spec(lw_unary_kind kind, lw_datatype datatype, size_t elements = kElements, uint32_t flags = 0) {
  return {kind, format_of(datatype), format_of(datatype), Rows::dense(1, elements), flags};
}

Job job_of(const Spec& spec, Cliff data = {}) {
  const size_t size = spec.rows.count * spec.rows.stride;
  const Distribution values = data.values != nullptr ? data.values : usual_values(spec.kind);
  const Tensor input = random_tensor(spec.input, size, values, 1, data.misalignment);
  const Tensor output(spec.output, size, data.misalignment);
  const auto expected = [spec, input, reference = test::UnaryFunction(spec.kind).reference()](size_t i) {
    return i % spec.rows.stride < spec.rows.channels ? reference(input[i]) : NAN;
  };
  return {
      unary_operator(spec.kind, spec.rows, input, output, spec.flags), spec.rows.elements(), {input}, output, expected};
}

std::function<Race()> against_xnnpack(const Spec& spec) {
  return [spec] {
    const Job job = job_of(spec);
    const test::UnaryFunction function(spec.kind);
    const Run peer = peer::unary(spec.kind, function.params_or_null(), spec.rows, job.inputs[0], job.output);
    return Race{job, job.done_by(peer), kXnnpack};
  };
}

std::function<Race()> on_two_threads(const Spec& spec) {
  return [spec] {
    const Job alone = job_of(spec);
    Operator pooled = unary_operator(spec.kind, spec.rows, alone.inputs[0], alone.output);
    pooled.use_threads(2);
    Job job = alone;
    job.run = pooled;
    return Race{job, alone, "no pool"};
  };
}

std::string size_name(size_t elements) {
  if (elements >= kMi) return std::to_string(elements / kMi) + "M";
  return elements >= kKi ? std::to_string(elements / kKi) + "K" : std::to_string(elements);
}

void add_kind_cells(std::vector<Cell>& cells) {
  for (const lw_datatype datatype : kDatatypes) {
    for (const lw_unary_kind kind : kinds_from(lw_unary_abs)) {
      cells.push_back(
          {{"unary", lw_datatype_name(datatype), lw_unary_name(kind)}, against_xnnpack(dense_spec(kind, datatype))});
    }
  }
  for (const lw_datatype datatype : {lw_f32, lw_f16}) {
    for (const lw_unary_kind kind : kinds_from(lw_unary_reciprocal)) {
      cells.push_back({{"fast", lw_datatype_name(datatype), lw_unary_name(kind)},
                       against_xnnpack(dense_spec(kind, datatype, kElements, LW_FLAG_FAST_MATH))});
    }
  }
}

void add_convert_cells(std::vector<Cell>& cells) {
  const auto add = [&cells](lw_datatype from, lw_datatype to) {
    Spec spec{lw_unary_convert, format_of(from), format_of(to)};
    spec.output.scale *= 1.25F;  // So that QS8 to QS8 is more than a copy.
    cells.push_back({{"convert", lw_datatype_name(from), lw_datatype_name(to)}, against_xnnpack(spec)});
  };
  for (const lw_datatype from : kDatatypes) {
    for (const lw_datatype to : kDatatypes) add(from, to);
  }
  add(lw_f32, lw_s32);
  add(lw_s32, lw_f32);
}

void add_shape_cells(std::vector<Cell>& cells) {
  const std::pair<const char*, Rows> shapes[] = {
      {"call", Rows::dense(1, kCallElements)}, {"strided", {1024, 15, 129}}, {"large", Rows::dense(1, 16 * kMi)}};
  for (const auto& [name, rows] : shapes) {
    for (const lw_unary_kind kind : kSampleKinds) {
      Spec spec{kind};
      spec.rows = rows;
      cells.push_back({{name, "f32", lw_unary_name(kind)}, against_xnnpack(spec)});
    }
  }
  cells.push_back(
      scaling_cell("f32", "gelu", [](size_t elements) { return job_of(dense_spec(lw_unary_gelu, lw_f32, elements)); }));
}

void add_one_shot_cells(std::vector<Cell>& cells) {
  const auto add = [&cells](const std::string& name, lw_unary_kind kind, bool as_nd) {
    cells.push_back({{"one_shot", "f32", name}, [=] {
                       const size_t size = kCallElements;
                       Job job = job_of(dense_spec(kind, lw_f32, size));
                       const Tensor& input = job.inputs[0];
                       job.run = as_nd
                                     ? one_shot(lw_run_unary_nd, kind, nullptr, TensorArgument(input, {{size}}),
                                                TensorArgument(job.output, {{size}}), nullptr, 0U)
                                     : one_shot(lw_run_unary_nc, kind, nullptr, input.format(), input.format(), nullptr,
                                                0U, size_t{1}, size, size, size, input.data(), job.output.data());
                       return Race{job, job.done_by(peer::unary_one_shot(kind, job)), kXnnpack};
                     }});
  };
  for (const lw_unary_kind kind : {lw_unary_abs, lw_unary_gelu}) {
    add(lw_unary_name(kind), kind, true);
    add(lw_unary_name(kind) + std::string("_nc"), kind, false);
  }
}

void add_thread_cells(std::vector<Cell>& cells) {
  const std::pair<lw_unary_kind, lw_datatype> operators[] = {
      {lw_unary_abs, lw_f32}, {lw_unary_gelu, lw_f32}, {lw_unary_gelu, lw_qs8}};
  for (const auto& [kind, datatype] : operators) {
    for (const size_t size :
         {size_t{64}, kKi, 4 * kKi, 16 * kKi, 32 * kKi, 64 * kKi, 128 * kKi, 256 * kKi, kMi, 16 * kMi}) {
      cells.push_back({{"threads", lw_datatype_name(datatype), lw_unary_name(kind), size_name(size)},
                       on_two_threads(dense_spec(kind, datatype, size))});
    }
  }
}

void add_cliff_cells(std::vector<Cell>& cells) {
  for (const Cliff& cliff : kCliffs) {
    for (const lw_unary_kind kind : kinds_from(lw_unary_hardswish)) {
      cells.push_back({{"cliff", cliff.name, lw_unary_name(kind)},
                       [kind, cliff] { return Race{job_of({kind}, cliff), job_of({kind}), "usual data"}; }});
    }
    const Spec to_codes = {lw_unary_convert, format_of(lw_f32), format_of(lw_qs8)};
    cells.push_back({{"cliff", cliff.name, "to_qs8"},
                     [=] { return Race{job_of(to_codes, cliff), job_of(to_codes), "usual data"}; }});
  }
}

}  // namespace

Operator unary_operator(lw_unary_kind kind, Rows rows, const Tensor& input, const Tensor& output, uint32_t flags) {
  const test::UnaryFunction function(kind);
  Operator op(lw_create_unary_nc, kind, function.params_or_null(), input.format(), output.format(), nullptr, flags);
  op.step(lw_reshape_unary_nc, rows.count, rows.channels, rows.stride, rows.stride);
  op.step(lw_setup_unary_nc, input, output);
  return op;
}

void add_unary_cells(std::vector<Cell>& cells) {
  add_kind_cells(cells);
  add_convert_cells(cells);
  add_shape_cells(cells);
  add_one_shot_cells(cells);
  add_thread_cells(cells);
  add_cliff_cells(cells);
}

}  // namespace lanewise::bench
