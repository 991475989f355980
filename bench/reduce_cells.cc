#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/cells.h"
#include "test/reference/kinds.h"

namespace lanewise::bench {
namespace {

// Of one sign, so that a sum does not cancel, and so small that the longest sum fits F16.
double fractions(double u) { return u * u; }

Distribution values_for(lw_reduce_kind kind) {
  // Neither any nor all may stop early.
  if (kind == lw_reduce_any) return [](double /*u*/) { return 0.0; };
  if (kind == lw_reduce_all) return [](double /*u*/) { return 1.0; };
  if (kind == lw_reduce_sum || kind == lw_reduce_mean) return fractions;
  return signed_values;
}

lw_format result_format(lw_reduce_kind kind, lw_format input, size_t length) {
  if (kind == lw_reduce_any || kind == lw_reduce_all) return format_of(lw_bool);
  if (kind == lw_reduce_argmin || kind == lw_reduce_argmax) return format_of(lw_s64);
  if (kind == lw_reduce_sum) input.scale *= static_cast<float>(length);
  return input;
}

Job reduce_job(lw_reduce_kind kind, lw_datatype datatype, const Reduction& reduction, Form form = Form::kOperator) {
  const Shape from = reduction.input;
  Shape to = from;
  const size_t length = from.dims[reduction.axis];
  to.dims[reduction.axis] = 1;
  const size_t stride = from.dense_strides()[reduction.axis];
  const Tensor input = random_tensor(format_of(datatype), from.elements(), values_for(kind));
  const Tensor output(result_format(kind, input.format(), length), to.elements());
  const auto expected = [=](size_t i) {
    std::vector<double> values(length);
    for (size_t k = 0; k < length; ++k) values[k] = input[(i / stride * length + k) * stride + i % stride];
    return reduce_reference(kind, values);
  };
  Job job{{}, input.size(), {input}, output, expected};
  if (form == Form::kOneShot) {
    job.run = one_shot(lw_run_reduce_nd, kind, TensorArgument(input, from), TensorArgument(output, to), 0U);
    return job;
  }
  const Operator op(lw_create_reduce_nd, kind, input.format(), output.format(), 0U);
  op.step(lw_reshape_reduce_nd, from, to);
  op.step(lw_setup_reduce_nd, input, output);
  job.run = op;
  return job;
}

Race reduce_race(lw_reduce_kind kind, lw_datatype datatype, const Reduction& reduction, Form form = Form::kOperator) {
  const Job job = reduce_job(kind, datatype, reduction, form);
  if (job.output.format().datatype == lw_bool) return against_memcpy(job);
  return {job, job.done_by(form == Form::kOperator ? peer::reduce(kind, reduction, job) : Run()), kXnnpack};
}

std::vector<lw_datatype> types_for(lw_reduce_kind kind) {
  if (kind == lw_reduce_any || kind == lw_reduce_all) return {lw_bool, lw_f32};
  return {lw_f32, lw_f16, lw_qs8};
}

}  // namespace

double reduce_reference(lw_reduce_kind kind, const std::vector<double>& values) {
  const auto first = values.begin();
  const auto last = values.end();
  switch (kind) {
    case lw_reduce_sum:
      return std::accumulate(first, last, 0.0);
    case lw_reduce_mean:
      return std::accumulate(first, last, 0.0) / static_cast<double>(values.size());
    case lw_reduce_min:
      return *std::min_element(first, last);
    case lw_reduce_max:
      return *std::max_element(first, last);
    case lw_reduce_any:
      return std::any_of(first, last, [](double value) { return value != 0; });
    case lw_reduce_all:
      return std::all_of(first, last, [](double value) { return value != 0; });
    case lw_reduce_argmin:
      return static_cast<double>(std::min_element(first, last) - first);
    case lw_reduce_argmax:
      return static_cast<double>(std::max_element(first, last) - first);
  }
  throw std::runtime_error(std::string("the benchmark has no reference for ") + lw_reduce_name(kind));
}

void add_reduce_cells(std::vector<Cell>& cells) {
  const Reduction reductions[] = {{{{kElements}}, 0}, {{{64, 1024}}, 1},   {{{1024, 64}}, 1}, {{{64, 1024}}, 0},
                                  {{{1024, 64}}, 0},  {{{4, 49, 320}}, 1}, {{{16384, 4}}, 1}};
  for (const lw_reduce_kind kind : test::reduce_kinds()) {
    for (const lw_datatype datatype : types_for(kind)) {
      for (const Reduction& reduction : reductions) {
        const bool is_last = reduction.axis + 1 == reduction.input.dims.size();
        const char* axis = is_last ? "last" : reduction.axis == 0 ? "first" : "middle";
        cells.push_back({{"reduce", lw_datatype_name(datatype), lw_reduce_name(kind), reduction.input.name(), axis},
                         [=] { return reduce_race(kind, datatype, reduction); }});
      }
    }
  }
  for (const Form form : kForms) {
    for (const lw_reduce_kind kind : {lw_reduce_sum, lw_reduce_max}) {
      cells.push_back({{family_of(form), "f32", lw_reduce_name(kind)},
                       [=] { return reduce_race(kind, lw_f32, {{{kCallElements}}, 0}, form); }});
    }
  }
  cells.push_back(scaling_cell(
      "f32", "sum", [](size_t elements) { return reduce_job(lw_reduce_sum, lw_f32, {{{elements / 1000, 1000}}, 1}); }));
}

}  // namespace lanewise::bench
