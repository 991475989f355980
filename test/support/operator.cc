#include "test/support/operator.h"

#include <iterator>
#include <stdexcept>

namespace lanewise::test {
namespace {

const char* status_name(lw_status status) {
  static constexpr const char* kNames[] = {"success",       "null_pointer",         "invalid_parameter",
                                           "invalid_state", "unsupported_hardware", "out_of_memory"};
  return static_cast<size_t>(status) < std::size(kNames) ? kNames[status] : "an unknown status";
}

}  // namespace

testing::AssertionResult succeeds(lw_status status) {
  if (status == lw_status_success) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << status_name(status) << ": " << lw_last_error();
}

void require(lw_status status) {
  if (status != lw_status_success) throw std::runtime_error(lw_last_error());
}

testing::AssertionResult refused(lw_status status, lw_status expected, Words words) {
  const std::string_view message = status == lw_status_success ? "" : lw_last_error();
  if (status != expected) {
    return testing::AssertionFailure() << "expected " << status_name(expected) << ", got " << status_name(status)
                                       << " \"" << message << '"';
  }
  for (const std::string_view word : words) {
    if (message.find(word) == std::string_view::npos) {
      return testing::AssertionFailure() << '"' << message << "\" does not mention \"" << word << '"';
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace lanewise::test
