// The sweep's results as Markdown, a row at a time so that a long run shows what it has.
#pragma once

#include <ostream>
#include <vector>

#include "tools/sweep/sweep.h"

namespace lanewise::sweep {

void print_header(std::ostream& out);
void print_row(std::ostream& out, const Result& result);
// What was swept and how to read the table.
void print_method(std::ostream& out, const Options& options);

// Rows for the table in test/unary/worst_inputs_test.cc.
void print_worst_inputs(std::ostream& out, const std::vector<Result>& results);

}  // namespace lanewise::sweep
