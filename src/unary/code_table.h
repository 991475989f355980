// A function from one 8-bit code to another has only 256 results, so create finds them all, and a run looks them up.
#pragma once

#include "src/core/engine/plan.h"
#include "src/unary/table.h"

namespace lanewise {

class CodeTable {
 public:
  // Runs a program from tensor 1 to tensor 0 on every code, with `plan` as scratch. Then replaces it with the cheapest
  // kernel that gives the same results, which may point into this object.
  lw_status replace(Program& program, Plan& plan, lw_format input, lw_format output);

 private:
  Value add_kernel(Program& program, Value x, lw_format input, lw_format output);
  bool gives_the_table(Kernel kernel, const Params& params) const;

  uint8_t table_[256];
  Line line_;
};

}  // namespace lanewise
