#include "src/runtime/pipeline.h"

namespace lanewise {

using Form = Reader::Form;

PipelineTask::PipelineTask(const Pipeline& pipeline, const PipelineData& data) : pipeline_(pipeline) {
  for (size_t i = 0; i < pipeline.input_count; ++i) readers_[i].open(pipeline.inputs[i], data.inputs[i]);
  writer_.open(pipeline.output, data.output);
}

// The form in which the kernel gets the inputs after the first.
Form PipelineTask::form_of_broadcasts(const Rectangle& rectangle) const {
  // Rows that would leave most lanes idle, as in [H, W, 3] - [3], are joined, with the broadcast operands unrolled.
  const auto [rows, columns] = rectangle.extent;
  const Steps output = rectangle.operands[0].steps;
  const bool is_narrow = rows > 1 && columns < 64 && columns % 16 != 0;
  if (is_narrow && (Writer::needs_buffer(pipeline_.output, output) || output.row == static_cast<ptrdiff_t>(columns))) {
    return Form::kFlat;
  }
  for (size_t i = 1; i < pipeline_.input_count; ++i) {
    if (rectangle.operands[i + 1].steps.column != 0) return Form::kRows;
  }
  return pipeline_.kernels.per_row != nullptr ? Form::kValuePerRow : Form::kRows;
}

// Only what passes through a buffer limits a block, so most same-type work is one call.
Extent PipelineTask::largest_block(const Rectangle& rectangle, const Form* forms) const {
  constexpr size_t kTransposedColumns = 64;  // Leaves rows enough to use whole cache lines of a transposed operand.
  Extent block = rectangle.extent;
  size_t area = SIZE_MAX;
  const auto fit = [&](const Port& port, Steps steps, bool spans_rows, bool spans_columns) {
    const size_t capacity = kBlockBytes >> __builtin_ctzl(port.cast.widest_element());
    if (spans_columns) block.columns = smaller(block.columns, capacity);
    if (spans_rows) block.rows = smaller(block.rows, capacity);
    if (spans_rows && spans_columns) area = smaller(area, capacity);
    if (magnitude(steps.column) > 1 && magnitude(steps.row) == 1)
      block.columns = smaller(block.columns, kTransposedColumns);
  };
  for (size_t i = 0; i < pipeline_.input_count; ++i) {
    const Steps steps = rectangle.operands[i + 1].steps;
    if (Reader::needs_buffer(pipeline_.inputs[i], steps, rectangle.extent.columns, forms[i])) {
      fit(pipeline_.inputs[i], steps, steps.row != 0 || forms[i] == Form::kFlat, forms[i] != Form::kValuePerRow);
    }
  }
  const Steps steps = rectangle.operands[0].steps;
  if (Writer::needs_buffer(pipeline_.output, steps)) fit(pipeline_.output, steps, true, true);
  if (area != SIZE_MAX) block.rows = smaller(block.rows, area / block.columns);
  return block;
}

void PipelineTask::operator()(const Rectangle& rectangle) {
  const Form form = form_of_broadcasts(rectangle);
  const Form forms[kMaxInputs] = {form == Form::kFlat ? form : Form::kRows, form, form};
  const ZipKernel kernel = form == Form::kValuePerRow ? pipeline_.kernels.per_row : pipeline_.kernels.elementwise;
  for_each_block(rectangle.extent, largest_block(rectangle, forms), [&](size_t row, size_t column, Extent block) {
    Source sources[kMaxInputs];
    for (size_t i = 0; i < pipeline_.input_count; ++i) {
      sources[i] = readers_[i].read(rectangle.operands[i + 1].from(row, column), block, forms[i]);
    }
    const Placement output = rectangle.operands[0].from(row, column);
    kernel(form == Form::kFlat ? Extent{1, block.rows * block.columns} : block, sources, writer_.target(output, block),
           pipeline_.params);
    writer_.commit(output, block);
  });
}

}  // namespace lanewise
