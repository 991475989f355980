// An owner for operators, and assertions on what calls return.
//   Operator op;
//   ASSERT_TRUE(succeeds(lw_create_unary_nc(..., op.out())));
//   EXPECT_TRUE(invalid(lw_reshape_unary_nc(op, 2, 8, 7, 8), {"lw_reshape_unary_nc", "input_stride"}));
#pragma once

#include <gtest/gtest.h>
#include <lanewise.h>

#include <initializer_list>
#include <string_view>
#include <utility>

namespace lanewise::test {

class Operator {
 public:
  Operator() = default;
  Operator(Operator&& other) noexcept : op_(std::exchange(other.op_, nullptr)) {}
  Operator& operator=(Operator&& other) noexcept {
    std::swap(op_, other.op_);
    return *this;
  }
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator() { lw_delete_operator(op_); }

  // For a create call's op_out. Deletes the operator held so far.
  lw_operator_t* out() {
    lw_delete_operator(std::exchange(op_, nullptr));
    return &op_;
  }
  lw_operator_t get() const { return op_; }
  operator lw_operator_t() const { return op_; }  // NOLINT(google-explicit-constructor): stands in for the handle.

 private:
  lw_operator_t op_ = nullptr;
};

using Words = std::initializer_list<std::string_view>;

// A failure shows lw_last_error.
testing::AssertionResult succeeds(lw_status status);
// For helpers that return a value: a failure throws lw_last_error as a std::runtime_error, which ends the test.
void require(lw_status status);

// The call returned `expected`, and lw_last_error holds each of the words: the call's name, and the argument or cause.
testing::AssertionResult refused(lw_status status, lw_status expected, Words words);

inline testing::AssertionResult invalid(lw_status status, Words words) {
  return refused(status, lw_status_invalid_parameter, words);
}
inline testing::AssertionResult missing(lw_status status, Words words) {
  return refused(status, lw_status_null_pointer, words);
}
inline testing::AssertionResult out_of_order(lw_status status, Words words) {
  return refused(status, lw_status_invalid_state, words);
}

}  // namespace lanewise::test
