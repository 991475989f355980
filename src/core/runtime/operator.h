// The operator object, and the order of its steps. A family derives its own struct from lw_operator, and passes the
// part of each step that is its own to create(), reshape() and setup(), or all three to run_once().
#pragma once

#include <cstdlib>
#include <new>
#include <type_traits>

#include "lanewise.h"
#include "src/core/base/float_mode.h"
#include "src/core/runtime/errors.h"
#include "src/core/runtime/stack.h"
#include "src/core/runtime/threads.h"

namespace lanewise {

enum class Family {
  kUnary,
  kBinary,
  kQuantize,
  kDynamicQuantize,
  kDequantize,
  kCompare,
  kSoftmax,
  kNorm,
  kSelect,
  kReduce,
  kFused
};

// The last step that succeeded, with none failed since.
enum class Stage { kCreated, kReshaped, kSetUp };

}  // namespace lanewise

struct lw_operator {
  lanewise::Family family;
  lanewise::Stage stage = lanewise::Stage::kCreated;
  void (*run)(const lw_operator&, const lanewise::Threads&) = nullptr;
  void* scratch = nullptr;  // For the partial results of tasks.
  size_t scratch_size = 0;
};

namespace lanewise {

// Checks that op exists and is of the family, and takes it back to at most `stage`.
lw_status begin_step(lw_operator* op, Family family, Stage stage);

lw_status reserve_scratch(lw_operator& op, size_t size);

// Op is left uninitialised but for its default member values. configure(Op&) returns a status.
template <class Op, class Configure>
lw_status create(const char* call, Family family, lw_operator_t* op_out, const Configure& configure) {
  static_assert(std::is_trivially_destructible_v<Op>, "lw_delete_operator only frees");
  if (op_out == nullptr) return as_result_of(call, missing("op_out"));
  *op_out = nullptr;
  void* memory = std::malloc(sizeof(Op));
  if (memory == nullptr) {
    return as_result_of(call, fail(lw_status_out_of_memory, "out of memory for an operator of %zu bytes", sizeof(Op)));
  }
  Op* op = new (memory) Op;
  op->family = family;
  op->run = [](const lw_operator& self, const Threads& threads) { static_cast<const Op&>(self).compute(threads); };
  lw_status status = kOk;
  in_default_float_mode([&] { status = call_on_large_stack([&] { return configure(*op); }); });
  if (status == kOk) {
    *op_out = op;
  } else {
    std::free(memory);
  }
  return as_result_of(call, status);
}

template <class Op, class Plan>
lw_status reshape(const char* call, Family family, lw_operator_t op, const Plan& plan) {
  lw_status status = begin_step(op, family, Stage::kCreated);
  if (status == kOk) status = call_on_large_stack([&] { return plan(*static_cast<Op*>(op)); });
  if (status == kOk) op->stage = Stage::kReshaped;
  return as_result_of(call, status);
}

template <class Op, class Bind>
lw_status setup(const char* call, Family family, lw_operator_t op, const Bind& bind) {
  lw_status status = begin_step(op, family, Stage::kReshaped);
  if (status == kOk) status = bind(*static_cast<Op*>(op));
  if (status == kOk) op->stage = Stage::kSetUp;
  return as_result_of(call, status);
}

// A one-shot call, with the operator on the stack. prepare(Op&) configures, plans and binds.
template <class Op, class Prepare>
lw_status run_once(const char* call, const lw_executor* executor, const Prepare& prepare) {
  const auto all_steps = [&] {
    Op op;
    const Threads threads(executor);
    lw_status status = threads.check();
    if (status == kOk) in_default_float_mode([&] { status = prepare(op); });
    if (status == kOk) op.compute(threads);
    return status;
  };
  return as_result_of(call, call_on_large_stack(all_steps));
}

}  // namespace lanewise
