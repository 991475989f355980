#include "src/core/runtime/errors.h"

#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace lanewise {
namespace {

// The message is written after room for the call's name, which is then put in front of it.
constexpr size_t kNameRoom = 48;
constexpr size_t kMessageRoom = 464;

struct LastError {
  size_t start;
  char text[kNameRoom + kMessageRoom];
};
thread_local LastError last_error;

[[gnu::format(printf, 1, 0)]] void set_message(const char* format, va_list arguments) {
  std::vsnprintf(last_error.text + kNameRoom, kMessageRoom, format, arguments);
}

}  // namespace

lw_status fail(lw_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_message(format, arguments);
  va_end(arguments);
  return status;
}

lw_status refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_message(format, arguments);
  va_end(arguments);
  return lw_status_invalid_parameter;
}

lw_status missing(const char* name) { return fail(lw_status_null_pointer, "%s is NULL: it is required", name); }

lw_status within(const char* path, lw_status status) {
  char message[kMessageRoom];
  std::memcpy(message, last_error.text + kNameRoom, kMessageRoom);
  return fail(status, "%s%s", path, message);
}

void prefix_message(const char* call) {
  char prefix[kNameRoom];
  std::snprintf(prefix, sizeof(prefix), "%s: ", call);
  const size_t length = std::strlen(prefix);
  last_error.start = kNameRoom - length;
  std::memcpy(last_error.text + last_error.start, prefix, length);
}

Text& Text::add(const char* format, ...) {
  const size_t length = std::strlen(text_);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text_ + length, sizeof(text_) - length, format, arguments);
  va_end(arguments);
  return *this;
}

}  // namespace lanewise

const char* lw_last_error(void) { return lanewise::last_error.text + lanewise::last_error.start; }
