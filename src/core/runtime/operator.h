// The operator object, and its lifecycle. A family derives a class from lw_operator, with a member
//   lw_status compute(const Threads&) const
// that may refuse, but only before it writes anything. Its public calls pass their own work to create(), reshape() and
// setup(), or all three at once to run_once().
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

// How far an operator has got. A failed reshape leaves it at kCreated, and a failed setup at kReshaped at most.
enum class Stage { kCreated, kReshaped, kSetUp };

// Its address tells one class of operator from another, without RTTI. It is not constant, so that no linker merges two.
template <class Op>
inline char class_tag;

}  // namespace lanewise

struct lw_operator {
  const char* class_tag;
  lw_status (*run)(const lw_operator&, const lanewise::Threads&);
  const char *create_call, *last_call;  // Names of public calls, for messages.
  lanewise::Stage stage;
  void* scratch = nullptr;  // For the partial results of tasks.
  size_t scratch_size = 0;
};

namespace lanewise {

// Checks that op exists, is of the tag's class and has reached `stage`, and takes it back to that stage.
lw_status return_to_stage(const char* call, lw_operator* op, const char* tag, Stage stage);

lw_status reserve_scratch(lw_operator& op, size_t size);

// `call` is the public call's name, lw_create_<family>. Op is left uninitialised but for its default member values, and
// configure(Op&) returns a status.
template <class Op, class Configure>
lw_status create(const char* call, lw_operator_t* op_out, const Configure& configure) {
  static_assert(std::is_trivially_destructible_v<Op>, "lw_delete_operator only frees");
  if (op_out == nullptr) return as_result_of(call, missing("op_out"));
  *op_out = nullptr;
  void* memory = std::malloc(sizeof(Op));
  if (memory == nullptr) {
    return as_result_of(call, fail(lw_status_out_of_memory, "out of memory for an operator of %zu bytes", sizeof(Op)));
  }
  Op* op = new (memory) Op;
  op->class_tag = &class_tag<Op>;
  op->run = [](const lw_operator& self, const Threads& threads) {
    return static_cast<const Op&>(self).compute(threads);
  };
  op->create_call = op->last_call = call;
  op->stage = Stage::kCreated;
  lw_status status = kOk;
  in_default_float_mode([&] { status = call_on_large_stack([&] { return configure(*op); }); });
  if (status == kOk) {
    *op_out = op;
  } else {
    std::free(memory);
  }
  return as_result_of(call, status);
}

template <class Op, class MakePlan>
lw_status reshape(const char* call, lw_operator_t op, const MakePlan& make_plan) {
  lw_status status = return_to_stage(call, op, &class_tag<Op>, Stage::kCreated);
  if (status == kOk) status = call_on_large_stack([&] { return make_plan(*static_cast<Op*>(op)); });
  if (status == kOk) op->stage = Stage::kReshaped;
  return as_result_of(call, status);
}

template <class Op, class Bind>
lw_status setup(const char* call, lw_operator_t op, const Bind& bind) {
  lw_status status = return_to_stage(call, op, &class_tag<Op>, Stage::kReshaped);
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
    return status == kOk ? op.compute(threads) : status;
  };
  return as_result_of(call, call_on_large_stack(all_steps));
}

}  // namespace lanewise
