// Lanewise's side of a race. Everything here throws std::runtime_error with Lanewise's message if a call fails.
#pragma once

#include <lanewise.h>

#include <cstddef>
#include <functional>
#include <memory>

#include "bench/baseline.h"
#include "bench/tensor.h"

namespace lanewise::bench {

// One call of an operator that is set up.
using Run = std::function<void()>;

[[noreturn]] void throw_last_error();
inline void check(lw_status status) {
  if (status != lw_status_success) throw_last_error();
}

// to_c gives what a step takes for an argument: a Shape stands for its layout, and a Tensor for its data.
struct LayoutArgument {
  lw_layout layout;
  operator const lw_layout*() const { return &layout; }
};
inline LayoutArgument to_c(const Shape& shape) { return {shape.layout()}; }
inline void* to_c(const Tensor& tensor) { return tensor.data(); }
template <class T>
T to_c(const T& value) {
  return value;
}

// Owns a Lanewise operator, and is the Run that calls it.
class Operator {
 public:
  template <class Create, class... Arguments>
  explicit Operator(const Create& create, Arguments... arguments) {
    lw_operator_t op = nullptr;
    check(in_use(create)(arguments..., &op));
    op_.reset(op, in_use(lw_delete_operator));
  }

  // A reshape or a setup.
  template <class Step, class... Arguments>
  void step(const Step& function, const Arguments&... arguments) const {
    check(in_use(function)(op_.get(), to_c(arguments)...));
  }

  void use_threads(size_t threads);

  void operator()() const { check(run_(op_.get(), pool_.get())); }

 private:
  decltype(lw_run_operator)* run_ = in_use(lw_run_operator);
  std::shared_ptr<lw_operator> op_;
  std::shared_ptr<pthreadpool> pool_;
};

// An lw_tensor for one_shot. Its copies keep alive what it points to.
class TensorArgument {
 public:
  TensorArgument(const Tensor& tensor, const Shape& shape)
      : tensor_(tensor),
        shape_(std::make_shared<Shape>(shape)),
        argument_{tensor.format(), shape_->layout(), tensor.data()} {}

  operator const lw_tensor*() const { return &argument_; }

 private:
  Tensor tensor_;
  std::shared_ptr<Shape> shape_;
  lw_tensor argument_;
};

// A one-shot call on the calling thread: the last argument, a pool or an executor, is left out.
template <class Function, class... Arguments>
Run one_shot(Function* function, const Arguments&... arguments) {
  return [call = in_use(function), arguments...] { check(call(arguments..., nullptr)); };
}

}  // namespace lanewise::bench
