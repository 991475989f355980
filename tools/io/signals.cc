#include "tools/io/signals.h"

#include <unistd.h>

#include <array>
#include <utility>

#include "tools/io/error.h"

namespace lanewise::io {
namespace {

// Those that end a healthy process: from a user, a closed terminal or pipe, or a resource limit.
constexpr int kEndingSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ};

// A signal handler may not lock or allocate, so the paths are in a fixed table of atomics.
std::array<std::atomic<const char*>, 16> paths_to_remove;

void remove_files_and_end(int signal) {
  for (const std::atomic<const char*>& slot : paths_to_remove) {
    if (const char* path = slot.load()) unlink(path);
  }
  // The parent, a shell's loop for example, must see that the signal was the cause.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void install_handlers() {
  for (const int signal : kEndingSignals) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = remove_files_and_end;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

DeferredSignals::DeferredSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : kEndingSignals) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, &previous_mask_);
}

DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr); }

RemovedOnSignal::RemovedOnSignal(std::string path) : path_(std::move(path)) {
  install_handlers();
  for (std::atomic<const char*>& slot : paths_to_remove) {
    const char* vacant = nullptr;
    if (!slot.compare_exchange_strong(vacant, path_.c_str())) continue;
    slot_ = &slot;
    return;
  }
  throw Error("more than " + std::to_string(paths_to_remove.size()) + " files are being written at once");
}

}  // namespace lanewise::io
