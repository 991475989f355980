// Registers every cell for every ISA of this CPU with Google Benchmark, and prints one line a cell.
#include <benchmark/benchmark.h>
#include <getopt.h>
#include <lanewise.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/baseline.h"
#include "bench/cells.h"

namespace lanewise::bench {
namespace {

struct Options {
  std::optional<Baseline> baseline;
  bool traces = false;
};

// A cell is one iteration of Google Benchmark's, because its contenders must take turns within it.
void run_cell(benchmark::State& state, const char* isa, const Cell& cell, const Options& options) {
  const std::optional<Baseline>& baseline = options.baseline;
  check(lw_select_isa(isa));
  peer::hold_to_isa(isa);
  const std::optional<Race> made = baseline ? baseline->race(isa, cell.make_race) : cell.make_race();
  if (!made) {
    while (state.KeepRunning()) state.SetLabel("the baseline cannot run this");
    return;
  }
  const Race& race = *made;
  if (options.traces) {
    trace(race);
    const std::string peer = race.peer ? race.peer_name : "";
    while (state.KeepRunning()) state.SetLabel("traced " + std::to_string(race.lanewise.elements) + " " + peer);
    return;
  }
  const Result result = measure(race);
  while (state.KeepRunning())
    state.SetIterationTime(result.lanewise * static_cast<double>(race.lanewise.elements) * 1e-9);
  state.counters["lanewise"] = result.lanewise;
  state.counters["memcpy"] = result.memcpy;
  if (result.peer) {
    state.counters["peer"] = *result.peer;
    state.SetLabel(race.peer_name);
  }
}

class LineReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    std::printf("%-56s %9s %9s %7s %9s\n", "ns per element", "Lanewise", "peer", "ratio", "memcpy");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      if (!run.counters.empty()) {
        print(run);
      } else if (!run.report_label.empty()) {
        std::printf("%-56s %s\n", run.run_name.function_name.c_str(), run.report_label.c_str());
      }
    }
    std::fflush(stdout);
  }

  void Finalize() override {
    if (ratios_ < 2) return;
    std::printf("%d ratios: geometric mean %.2f, worst %.2f (%s)\n", ratios_, std::exp(log_sum_ / ratios_), worst_,
                worst_name_.c_str());
  }

 private:
  void print(const Run& run) {
    const std::string& name = run.run_name.function_name;
    const double lanewise = run.counters.at("lanewise");
    const double memcpy = run.counters.at("memcpy");
    if (run.counters.count("peer") == 0) {
      std::printf("%-56s %9.4f %9s %7s %9.4f\n", name.c_str(), lanewise, "", "", memcpy);
      return;
    }
    const double peer = run.counters.at("peer");
    const double ratio = peer / lanewise;
    std::printf("%-56s %9.4f %9.4f %7.2f %9.4f  %s\n", name.c_str(), lanewise, peer, ratio, memcpy,
                run.report_label.c_str());
    ++ratios_;
    log_sum_ += std::log(ratio);
    if (ratio < worst_) {
      worst_ = ratio;
      worst_name_ = name;
    }
  }

  int ratios_ = 0;
  double log_sum_ = 0;
  double worst_ = HUGE_VAL;
  std::string worst_name_;
};

int run_benchmarks(const Options& options) {
  std::vector<Cell> cells;
  for (const auto add :
       {add_unary_cells, add_quantize_cells, add_binary_cells, add_unary_copy_cells, add_select_cells, add_reduce_cells,
        add_softmax_cells, add_norm_cells, add_attention_cells, add_compare_cells, add_fused_cells})
    add(cells);

  bool failed = false;
  for (size_t i = 0; const char* isa = lw_available_isa(i); ++i) {
    for (const Cell& cell : cells) {
      const std::string name = isa + ((options.baseline ? "/baseline/" : "/") + cell.name);
      const auto body = [isa, name, &cell, &options, &failed](benchmark::State& state) {
        try {
          run_cell(state, isa, cell, options);
        } catch (const std::exception& error) {
          std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
          state.SkipWithError(error.what());
          failed = true;
        }
      };
      benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime();
    }
  }
  LineReporter reporter;
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&reporter);
  return failed || matched == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

Options options_from(int argc, char** argv) {
  const option known[] = {{"baseline", required_argument, nullptr, 'b'}, {"trace", no_argument, nullptr, 't'}, {}};
  Options options;
  int found = 0;
  while ((found = getopt_long(argc, argv, "", known, nullptr)) == 'b' || found == 't') {
    if (found == 'b') options.baseline.emplace(optarg);
    options.traces |= found == 't';
  }
  if (found != -1 || optind != argc) {
    throw std::runtime_error("takes only --baseline=<another liblanewise.so>, --trace and what --help lists");
  }
  return options;
}

}  // namespace
}  // namespace lanewise::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);  // Takes its own options away.
  try {
    return lanewise::bench::run_benchmarks(lanewise::bench::options_from(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lanewise_bench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
