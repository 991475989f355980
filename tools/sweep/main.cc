// lanewise_sweep: measures each unary function's error on every F32 input. The exit status is 0 if all is within the
// bounds and the ISAs agree, 1 if not, and 2 for trouble.
#include <lanewise.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "test/reference/unary.h"
#include "tools/sweep/report.h"
#include "tools/sweep/sweep.h"

namespace lanewise::sweep {
namespace {

std::vector<std::string> isas_best_first() {
  std::vector<std::string> isas;
  while (const char* name = lw_available_isa(isas.size())) isas.insert(isas.begin(), name);
  return isas;
}

// Prints the table, and returns whether every function passed.
bool sweep_all(const std::vector<lw_unary_kind>& kinds, const Options& options, bool list_worst_inputs) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  bool passed = true;
  std::vector<Result> results;
  print_header(std::cout);
  for (const lw_unary_kind kind : kinds) {
    results.push_back(sweep(test::UnaryFunction(kind), options, [&](double fraction) {
      if (!on_terminal) return;
      std::fprintf(stderr, "\r%s (%zu of %zu): %.0f%%", lw_unary_name(kind), results.size() + 1, kinds.size(),
                   100 * fraction);
    }));
    if (on_terminal) std::fputs("\r\033[K", stderr);
    print_row(std::cout, results.back());
    passed = passed && results.back().passed(options);
  }
  print_method(std::cout, options);
  if (list_worst_inputs) print_worst_inputs(std::cerr, results);
  return passed;
}

int run(int argc, char** argv) {
  std::vector<std::string> all_names;
  std::map<std::string, lw_unary_kind> kind_named;
  for (const lw_unary_kind kind : test::unary_kinds()) {
    all_names.emplace_back(lw_unary_name(kind));
    kind_named[all_names.back()] = kind;
  }
  std::vector<std::string> names = all_names;
  Options options{isas_best_first()};
  bool list_worst_inputs = false;
  const CLI::Range strides(1, 1 << 23);

  CLI::App app("Measures each unary function's error on every F32 input, and prints a Markdown table.");
  app.add_option("functions", names, "The functions to sweep; all by default")->check(CLI::IsMember(all_names));
  app.add_option("--stride", options.stride, "Sample one mantissa in this many; a prime is best")->check(strides);
  app.add_option("--isa", options.isas, "The ISAs to run, with commas between; all by default")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(isas_best_first()));
  app.add_option("--scalar-stride", options.scalar_stride, "Run the slow scalar backend on one block in this many")
      ->check(strides)
      ->capture_default_str();
  app.add_flag("--fast-math", options.fast_math, "Use LW_FLAG_FAST_MATH and its bounds");
  app.add_flag("--direct", options.direct, "Call the reference for every input, not just for the suspects (slow)");
  app.add_flag("--worst-inputs", list_worst_inputs, "List rows for test/unary/worst_inputs_test.cc on standard error");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  std::vector<lw_unary_kind> kinds;
  kinds.reserve(names.size());
  for (const std::string& name : names) kinds.push_back(kind_named.at(name));
  return sweep_all(kinds, options, list_worst_inputs) ? 0 : 1;
}

}  // namespace
}  // namespace lanewise::sweep

int main(int argc, char** argv) {
  try {
    return lanewise::sweep::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lanewise_sweep: %s\n", error.what());
    return 2;
  }
}
