// The unary kind convert where it only moves bits: copies, fills and transposes.
#include <cstddef>
#include <string>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

// `from` broadcasts to `to`, which is dense.
Job copy_job(lw_datatype datatype, const Shape& from, const Shape& to, Form form = Form::kOperator) {
  const Tensor input = random_tensor(format_of(datatype), from.elements(), byte_values);
  const Tensor output(input.format(), to.elements());
  Job job{{}, output.size(), {input}, output, [=](size_t i) { return input[from.offset_of(i, to)]; }};
  if (form == Form::kOneShot) {
    job.run = one_shot(lw_run_unary_nd, lw_unary_convert, nullptr, TensorArgument(input, from),
                       TensorArgument(output, to), nullptr, 0U);
    return job;
  }
  const Operator op(lw_create_unary_nd, lw_unary_convert, nullptr, input.format(), output.format(), nullptr, 0U);
  op.step(lw_reshape_unary_nd, from, to);
  op.step(lw_setup_unary_nd, input, output);
  job.run = op;
  return job;
}

Job transpose_job(lw_datatype datatype, const Transpose& transpose, Form form = Form::kOperator) {
  const Shape from = transpose.input.permuted(transpose.order);
  return copy_job(datatype, from, {from.dims}, form);
}

Race transpose_race(lw_datatype datatype, const Transpose& transpose, Form form = Form::kOperator) {
  const Job job = transpose_job(datatype, transpose, form);
  return {job, job.done_by(peer::transpose(transpose, job, form)), kXnnpack};
}

void add_transpose_cells(std::vector<Cell>& cells) {
  const Transpose transposes[] = {
      {{{256, 256}}, {1, 0}},
      {{{250, 263}}, {1, 0}},
      {{{1500, 1536}}, {1, 0}},
      {{{8, 128, 64}}, {0, 2, 1}},         // The keys of attention.
      {{{1, 128, 8, 64}}, {0, 2, 1, 3}},   // Splitting heads.
      {{{1, 128, 8, 64}}, {0, 2, 3, 1}},   // Both at once.
      {{{1, 24, 56, 56}}, {0, 2, 3, 1}},   // Channels to last.
      {{{1, 56, 56, 24}}, {0, 3, 1, 2}},   // Channels to first.
      {{{1, 160, 160, 3}}, {0, 3, 1, 2}},  // Pixels to planes.
      {{{1, 3, 160, 160}}, {0, 2, 3, 1}},  // Planes to pixels.
  };
  for (const lw_datatype datatype : {lw_u8, lw_f16, lw_f32}) {
    for (const Transpose& transpose : transposes) {
      std::string order;
      for (const size_t axis : transpose.order) order += std::to_string(axis);
      cells.push_back({{"transpose", lw_datatype_name(datatype), transpose.input.name(), order},
                       [=] { return transpose_race(datatype, transpose); }});
    }
  }
  for (const Form form : kForms) {
    cells.push_back({{family_of(form), "f32", "transpose"},
                     [form] { return transpose_race(lw_f32, {{{8, kCallElements / 8}}, {1, 0}}, form); }});
  }
  cells.push_back(scaling_cell(
      "f32", "transpose", [](size_t elements) { return transpose_job(lw_f32, {{{elements / 2000, 2000}}, {1, 0}}); }));
}

}  // namespace

void add_unary_copy_cells(std::vector<Cell>& cells) {
  const Shape whole = {{4, kElements / 256, 64}};
  for (const lw_datatype datatype : kMovedTypes) {
    cells.push_back(
        {{"copy", lw_datatype_name(datatype)}, [=] { return against_memcpy(copy_job(datatype, whole, whole)); }});
    cells.push_back(
        {{"fill", lw_datatype_name(datatype)}, [=] { return against_memcpy(copy_job(datatype, {}, whole)); }});
  }
  add_transpose_cells(cells);
}

}  // namespace lanewise::bench
