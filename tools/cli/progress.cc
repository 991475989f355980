#include "tools/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "tools/cli/operand.h"

namespace lanewise::cli {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

struct Wave {
  void (*task)(void*, size_t);
  void* context;
  size_t first;
};

void run_task(void* wave_pointer, size_t index) {
  const auto& wave = *static_cast<const Wave*>(wave_pointer);
  wave.task(wave.context, wave.first + index);
}

}  // namespace

Progress::Progress(size_t tensor_count, size_t threads)
    : workers_(threads), on_terminal_(isatty(STDERR_FILENO) != 0), tensor_count_(tensor_count) {}

Progress::~Progress() {
  if (on_terminal_) std::fputs(kEraseLine, stderr);
}

void Progress::begin_tensor() {
  ++tensor_;
  show(0);
}

void Progress::run(lw::Operator& op) {
  const auto parallel_for = [](void* self, size_t count, void (*task)(void*, size_t), void* context) {
    static_cast<Progress*>(self)->run_in_waves(count, task, context);
  };
  check(op.run(on_terminal_ ? lw_executor{parallel_for, this} : workers_.executor()));
}

// The operator sees the whole tensor, so its report is exact. Only its tasks are cut up, about a percent at a time.
void Progress::run_in_waves(size_t count, void (*task)(void*, size_t), void* context) {
  const size_t wave_size = std::max(count / 100, 4 * workers_.thread_limit());
  for (Wave wave = {task, context, 0}; wave.first < count; wave.first += wave_size) {
    show(static_cast<size_t>(100.0 * static_cast<double>(wave.first) / static_cast<double>(count)));
    workers_.parallel_for(std::min(wave_size, count - wave.first), run_task, &wave);
  }
}

void Progress::show(size_t percent) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(100);
  std::fprintf(stderr, "%sComparing tensor %zu of %zu: %zu%%", kEraseLine, tensor_, tensor_count_, percent);
}

}  // namespace lanewise::cli
