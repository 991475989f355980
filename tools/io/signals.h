// Keeps a signal that ends the process, such as that of Ctrl-C, from leaving files behind.
#pragma once

#include <atomic>
#include <csignal>
#include <string>

namespace lanewise::io {

// While this lives, such a signal to the calling thread waits, so that several system calls take effect together.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  sigset_t previous_mask_ = {};
};

// While this lives, such a signal removes the file before it ends the process. One that the program ignores or handles
// itself is left alone.
class RemovedOnSignal {
 public:
  explicit RemovedOnSignal(std::string path);
  RemovedOnSignal(const RemovedOnSignal&) = delete;
  RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;
  ~RemovedOnSignal() { slot_->store(nullptr); }

  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
  std::atomic<const char*>* slot_ = nullptr;
};

}  // namespace lanewise::io
