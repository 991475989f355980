#include "src/unary/code_table.h"

#include <algorithm>
#include <numeric>

#include "src/core/engine/casts.h"
#include "src/unary/line.h"

namespace lanewise {

lw_status CodeTable::replace(Program& program, Plan& plan, lw_format input, lw_format output) {
  Tensor tensors[2];
  LW_TRY(read_rows("codes", lw_u8, 1, sizeof(table_), sizeof(table_), &tensors[0]));
  tensors[1] = tensors[0];
  LW_TRY(plan.resolve_elementwise(program, tensors, 2));
  std::iota(table_, table_ + sizeof(table_), 0);
  const void* const data[] = {table_, table_};
  plan.bind(data);
  plan.run(Threads(nullptr));

  program.start(program.isa());
  program.store(0, output.datatype, add_kernel(program, program.load(1, input.datatype), input, output));
  return kOk;
}

Value CodeTable::add_kernel(Program& program, Value x, lw_format input, lw_format output) {
  constexpr size_t kShuffleCost = 2, kLookupCost = 6;
  program.cost = kShuffleCost;
  const int first = static_cast<int>(info(input.datatype).lowest);
  const int first_result = static_cast<int>(info(output.datatype).lowest);
  const auto result = [&](int code) { return (table_[code & 0xFF] - first_result) % 256 + first_result; };
  const int low = result(first), high = result(first + 255);

  // A ReLU or clamp that keeps its format is a minimum and a maximum.
  bool is_clamp = input.datatype == output.datatype && low <= high;
  for (int code = first; is_clamp && code < first + 256; ++code) is_clamp = result(code) == std::clamp(code, low, high);
  if (is_clamp) return add_clamp(program, x, {static_cast<double>(low), static_cast<double>(high), true});

  const bool has_fast_tables = program.isa() == Isa::kAvx512Vbmi;
  const Kernel follow_line = kernels_of<UnaryKernels>(program.isa()).follow_line;
  if (follow_line != nullptr && !has_fast_tables && low <= high) {
    line_ = line_between(input, output, low, high);
    const Line* const params = &line_;
    if (gives_the_table(follow_line, params)) return program.map(follow_line, params, output.datatype, x);
  }
  if (const Kernel follow_bend = kernels_of<UnaryKernels>(program.isa()).follow_bend; follow_bend && !has_fast_tables) {
    const Bend params = bend_through(table_, input, output);
    if (gives_the_table(follow_bend, params)) return program.map(follow_bend, params, output.datatype, x);
  }
  if (!has_fast_tables) program.cost = kLookupCost;
  const uint8_t* const params = table_;
  const Kernel lookup = find_kernel<UnaryKernels>(program.isa(), [](auto& table) { return table.lookup; });
  return program.map(lookup, params, output.datatype, x);
}

bool CodeTable::gives_the_table(Kernel kernel, const Params& params) const {
  uint8_t codes[sizeof(table_)];
  std::iota(codes, codes + sizeof(codes), 0);
  const Operand in_place[] = {{reinterpret_cast<char*>(codes), 0, 1}, {reinterpret_cast<char*>(codes), 0, 1}};
  kernel({1, sizeof(codes)}, in_place, params);
  return std::equal(codes, codes + sizeof(codes), table_);
}

}  // namespace lanewise
