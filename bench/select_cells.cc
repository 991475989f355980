#include <cstddef>
#include <vector>

#include "bench/cells.h"

namespace lanewise::bench {
namespace {

struct Selection {
  const char* name;
  Shape output;
  Shape condition = output, a = output, b = output;
};

Job select_job(lw_datatype datatype, const Selection& shapes, Form form = Form::kOperator) {
  const Tensor condition =
      random_tensor(format_of(lw_bool), shapes.condition.elements(), [](double u) { return u < 0.5 ? 0.0 : 1.0; });
  const Tensor a = random_tensor(format_of(datatype), shapes.a.elements(), byte_values, 2);
  const Tensor b = random_tensor(a.format(), shapes.b.elements(), byte_values, 3);
  const Tensor output(a.format(), shapes.output.elements());
  const auto expected = [=](size_t i) {
    const auto at = [&](const Tensor& input, const Shape& shape) { return input[shape.offset_of(i, shapes.output)]; };
    return at(condition, shapes.condition) != 0 ? at(a, shapes.a) : at(b, shapes.b);
  };
  Job job{{}, output.size(), {a, b, condition}, output, expected};
  if (form == Form::kOneShot) {
    job.run = one_shot(lw_run_select_nd, TensorArgument(condition, shapes.condition), TensorArgument(a, shapes.a),
                       TensorArgument(b, shapes.b), TensorArgument(output, shapes.output), 0U);
    return job;
  }
  const Operator op(lw_create_select_nd, datatype, 0U);
  op.step(lw_reshape_select_nd, shapes.condition, shapes.a, shapes.b, shapes.output);
  op.step(lw_setup_select_nd, condition, a, b, output);
  job.run = op;
  return job;
}

}  // namespace

void add_select_cells(std::vector<Cell>& cells) {
  const Shape whole = {{kElements / 128, 128}};
  const Shape column = {{kElements / 128, 1}};
  const Shape scalar;
  const Selection selections[] = {{"dense", whole},
                                  {"row_condition", whole, column},
                                  {"scalar_b", whole, whole, whole, scalar},
                                  {"scalars", whole, whole, scalar, scalar},
                                  {"row_condition_scalar_a", whole, column, scalar}};
  for (const lw_datatype datatype : kMovedTypes) {
    for (const Selection& selection : selections) {
      cells.push_back({{"select", lw_datatype_name(datatype), selection.name},
                       [=] { return against_memcpy(select_job(datatype, selection)); }});
    }
  }
  for (const Form form : kForms) {
    cells.push_back({{family_of(form), "f32", "select"},
                     [form] { return Race{select_job(lw_f32, {"", {{kCallElements}}}, form)}; }});
  }
  cells.push_back(scaling_cell("f16", "select", [](size_t size) { return select_job(lw_f16, {"", {{size}}}); }));
}

}  // namespace lanewise::bench
