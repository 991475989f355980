// Races each kernel against the stock one on the tests' random calls, by default of 4 elements to a million.
#include <cstdio>

#include <CLI/CLI.hpp>

#include "integrations/executorch/bench/race.h"
#include "integrations/executorch/bench/threads.h"
#include "integrations/executorch/src/registry.h"
#include "integrations/executorch/test/cases.h"
#include "integrations/executorch/test/stock.h"

namespace lanewise::et::bench {
namespace {

using namespace lanewise::et::test;

const Operator* forced_row;
OpFunction forced_stock;

void without_threshold(executorch::runtime::KernelRuntimeContext& context, Stack stack) {
  if (!forced_row->run(stack, {0})) forced_stock(context, stack);
}

struct Options {
  std::string only;
  std::vector<List> shapes = {{4},          {4, 16},      {4, 64},       {4, 4, 64},   {4, 16, 64},
                              {4, 32, 128}, {4, 64, 256}, {8, 128, 256}, {8, 256, 512}};
  int calls = 3;
  bool forced = false, verbose = false;
};

// The least speedup among the calls of this shape. Half of them are of the operator's first type, which is its usual.
double least_speedup(const Case& subject, const List& shape, const Options& options) {
  const OpFunction stock = forced_stock = stock_kernel(subject.name);
  const OpFunction ours = options.forced ? without_threshold : lanewise_kernel(subject.name);
  forced_row = find_operator(subject.name);
  double least = HUGE_VAL;
  for (int seed = 0; seed < options.calls; seed++) {
    Draw d = {std::mt19937_64(seed), shape, subject.types[0], false};
    if (seed % 2 == 1) d.type = subject.types[(seed / 2 + 1) % subject.types.size()];
    const Arguments arguments = subject.make(d);
    Frame frame(arguments);
    if (!forced_row->run(frame.stack(), {0})) continue;  // Both sides would be the stock kernel.
    const int repeats = 1 + 20e-6 / seconds_of([&] { frame.call(stock); });
    const auto repeated = [&](OpFunction kernel) {
      return [&frame, repeats, kernel] {
        for (int i = 0; i < repeats; i++) frame.call(kernel);
      };
    };
    const Race result = race(repeated(stock), repeated(ours), 0.5e-3);
    least = std::min(least, result.speedup);
    if (options.verbose) {
      std::fprintf(stderr, "%.2f\t%.0f ns\t%.0f ns\t%s\t%s\n", result.speedup, result.stock_seconds / repeats * 1e9,
                   result.challenger_seconds / repeats * 1e9, subject.name.c_str(), describe(arguments).c_str());
    }
  }
  return least;
}

void print_table(const Options& options) {
  std::printf("%-36s", "Least speedup, by elements");
  for (const List& shape : options.shapes) std::printf("%8zu", count_of(shape));
  for (const Case& subject : cases()) {
    if (subject.name.find(options.only) == std::string::npos) continue;
    std::printf("\n%-36s", subject.name.substr(subject.name.find("::") + 2).c_str());
    for (const List& shape : options.shapes) {
      const double least = least_speedup(subject, shape, options);
      least == HUGE_VAL ? std::printf("%8s", "stock") : std::printf("%8.2f", least);
    }
  }
  std::printf("\n");
}

}  // namespace
}  // namespace lanewise::et::bench

int main(int argc, char** argv) {
  lanewise::et::bench::Options options;
  uint32_t threads = 1;
  CLI::App app("Times each of Lanewise's ExecuTorch kernels against the stock one.");
  app.add_option("--only", options.only, "Only the operators whose names hold this text");
  app.add_option("--shape", options.shapes, "The main input's, such as 64,128; may be repeated")
      ->delimiter(',')
      ->check(CLI::PositiveNumber);
  app.add_option("--calls", options.calls, "Random calls of each size")->check(CLI::Range(1, 100));
  app.add_option("--threads", threads)->check(CLI::Range(1, 64));
  app.add_flag("--no-thresholds", options.forced, "Give Lanewise the small tensors too, to see where it starts to win");
  app.add_flag("--verbose", options.verbose, "List every call, on the standard error");
  CLI11_PARSE(app, argc, argv);
  lanewise::et::bench::use_threads(threads);
  lanewise::et::bench::print_table(options);
}
