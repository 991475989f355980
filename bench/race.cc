#include "bench/race.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

// An emulator's log names the function that is running. The two bodies differ so that no linker merges them.
extern "C" {
[[gnu::noinline]] void lanewise_trace_begin() { asm volatile("nop"); }
[[gnu::noinline]] void lanewise_trace_end() { asm volatile("nop; nop"); }
}

namespace lanewise::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr int kMinRounds = 15;
constexpr std::chrono::milliseconds kMinDuration{20};
// A turn is long enough to hide the clock, and short enough to fit often between two interrupts.
constexpr std::chrono::microseconds kMinTurn{40};
// A call this long gains nothing from a warm-up.
constexpr std::chrono::milliseconds kLongCall{1};
constexpr size_t kCheckedElements = 2048;

class Contender {
 public:
  explicit Contender(const Job& job) : job_(job) {}

  void take_turn() {
    // Brings back the buffers that the last contender evicted, and wakes a pool's workers.
    if (best_call_ < kLongCall) job_.run();
    best_call_ = std::min(best_call_, time_calls() / calls_);
    calls_ = static_cast<int>(std::ceil(kMinTurn / std::max(best_call_, Nanoseconds(1))));
  }

  [[nodiscard]] double best_per_element() const { return best_call_.count() / static_cast<double>(job_.elements); }

 private:
  [[nodiscard]] Nanoseconds time_calls() const {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < calls_; ++i) job_.run();
    return Clock::now() - start;
  }

  const Job& job_;
  int calls_ = 1;
  Nanoseconds best_call_ = Nanoseconds::max();
};

void check_output(const Tensor& output, const Expected& expected_at, double margins, const std::string& name) {
  // Down from the last element, by an odd step so as to meet every lane.
  const size_t step = (output.size() / kCheckedElements) | 1;
  for (size_t skipped = 0; skipped < output.size(); skipped += step) {
    const size_t index = output.size() - 1 - skipped;
    const double expected = expected_at(index);
    if (std::isnan(expected) || output.holds(index, expected, margins)) continue;
    throw std::runtime_error(name + " wrote " + std::to_string(output[index]) + " at index " + std::to_string(index) +
                             ", expected " + std::to_string(expected));
  }
}

void check_outputs(const Job& job, const std::string& name) {
  if (!job.expected) return;
  auto outputs = job.more_outputs;
  outputs.emplace_back(job.output, job.expected);
  for (const auto& [output, expected] : outputs) std::memset(output.data(), 0x6B, output.bytes());
  job.run();
  for (const auto& [output, expected] : outputs) check_output(output, expected, job.margins, name);
}

// Moves as many bytes as the job reads and writes, in the job's own buffers where they are large enough.
Job memcpy_like(const Job& job) {
  const auto touched = [&job](const Tensor& tensor) { return tensor.bytes_of(std::min(tensor.size(), job.elements)); };
  size_t traffic = touched(job.output);
  for (const Tensor& input : job.inputs) traffic += touched(input);
  for (const auto& [output, expected] : job.more_outputs) {
    if (output.data() != job.output.data()) traffic += touched(output);
  }
  const size_t bytes = traffic / 2;
  const auto room = [bytes](const Tensor& own) { return own.bytes() >= bytes ? own : Tensor(format_of(lw_s8), bytes); };
  const Tensor from = room(job.inputs.front());
  const Tensor to = room(job.output);
  const auto copy = [from, to, bytes] {
    std::memcpy(to.data(), from.data(), bytes);
    benchmark::ClobberMemory();
  };
  return {copy, job.elements, {from}, to, nullptr};
}

}  // namespace

std::optional<Job> Job::done_by(Run other) const {
  if (!other) return std::nullopt;
  return Job{std::move(other), elements, inputs, output, expected, more_outputs, margins};
}

Race against_memcpy(const Job& job) { return {job, memcpy_like(job), "memcpy"}; }

Result measure(const Race& race) {
  const Job copy = memcpy_like(race.lanewise);
  std::vector<Contender> contenders{Contender(race.lanewise)};
  check_outputs(race.lanewise, "Lanewise");
  if (race.peer) {
    check_outputs(*race.peer, race.peer_name);
    contenders.emplace_back(*race.peer);
  }
  contenders.emplace_back(copy);

  const Clock::time_point deadline = Clock::now() + kMinDuration;
  for (int round = 0; round < kMinRounds || Clock::now() < deadline; ++round) {
    for (Contender& contender : contenders) contender.take_turn();
  }
  return {contenders.front().best_per_element(),
          race.peer ? std::optional(contenders[1].best_per_element()) : std::nullopt,
          contenders.back().best_per_element()};
}

void trace(const Race& race) {
  const auto run_once = [](const Job& job, const std::string& name) {
    check_outputs(job, name);
    lanewise_trace_begin();
    job.run();
    lanewise_trace_end();
  };
  run_once(race.lanewise, "Lanewise");
  if (race.peer) run_once(*race.peer, race.peer_name);
}

}  // namespace lanewise::bench
