// Failures, and the message that lw_last_error gives for them: "call: argument is value: rule".
#pragma once

#include "lanewise.h"

#define LW_TRY(expression)                                        \
  do {                                                            \
    const lw_status lw_try_status = (expression);                 \
    if (lw_try_status != lw_status_success) return lw_try_status; \
  } while (false)

// To MinGW's g++, plain `printf` is Microsoft's old one, which lacks %zu. It is not the one that C++ programs get.
#if defined(__MINGW32__) && !defined(__clang__)
#define LW_PRINTF gnu_printf
#else
#define LW_PRINTF printf
#endif

namespace lanewise {

inline constexpr lw_status kOk = lw_status_success;

// Each sets this thread's message, and returns its status.
[[gnu::cold, gnu::format(LW_PRINTF, 2, 3)]] lw_status fail(lw_status status, const char* format, ...);
[[gnu::cold, gnu::format(LW_PRINTF, 1, 2)]] lw_status refuse(const char* format, ...);
[[gnu::cold]] lw_status missing(const char* name);

// Says which part of an argument the last message is about, by putting its path in front. Returns the status.
[[gnu::cold]] lw_status within(const char* path, lw_status status);

[[gnu::cold]] void prefix_message(const char* call);

// Every public call returns through this, so that the checks below it need not know their caller.
inline lw_status as_result_of(const char* call, lw_status status) {
  if (status != kOk) prefix_message(call);
  return status;
}

// A short text for a message, built by appending. What does not fit is dropped.
class Text {
 public:
  [[gnu::format(LW_PRINTF, 2, 3)]] Text& add(const char* format, ...);
  const char* c_str() const { return text_; }

 private:
  char text_[192] = "";
};

}  // namespace lanewise
