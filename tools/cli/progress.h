// Runs operators on threads and, if standard error is a terminal, shows there how far they are.
#pragma once

#include <chrono>
#include <cstddef>

#include "lanewise.hpp"
#include "tools/cli/workers.h"

namespace lanewise::cli {

class Progress {
 public:
  Progress(size_t tensor_count, size_t threads);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();  // Erases the line.

  void begin_tensor();
  void run(lw::Operator& op);

 private:
  void run_in_waves(size_t count, void (*task)(void*, size_t), void* context);
  void show(size_t percent);

  Workers workers_;
  bool on_terminal_;
  size_t tensor_count_;
  size_t tensor_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace lanewise::cli
