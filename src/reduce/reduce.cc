// Reductions over any axes.
#include "src/core/engine/planned_operator.h"
#include "src/reduce/exports.h"
#include "src/reduce/table.h"

namespace lanewise {

Operation reduce_operation(Program& program, lw_reduce_kind kind, Value* x, lw_datatype* result, Quantization codes) {
  const ReduceKernels& kernels = kernels_of<ReduceKernels>(program.isa());
  if (kind == lw_reduce_min || kind == lw_reduce_max) {
    *result = x->type;
    return Operation::along_rows((kind == lw_reduce_min ? kernels.minimum : kernels.maximum)[x->type], {});
  }
  if (kernels.sum[x->type].along_rows == nullptr) *x = add_cast(program, *x, plain(x->type), plain(lw_f32));
  *result = x->type == lw_s64 ? lw_s64 : lw_f32;
  return Operation::along_rows(kernels.sum[x->type], SumParams{kind == lw_reduce_mean, codes});
}

Operation reduce_operation_after(Isa isa, lw_unary_kind function, lw_reduce_kind kind) {
  const ReduceKernels& kernels = kernels_of<ReduceKernels>(isa);
  if (function == lw_unary_square && kind <= lw_reduce_mean)
    return Operation::along_rows(kernels.sum_of_squares, SumParams{kind == lw_reduce_mean, {}});
  if (function == lw_unary_abs && kind == lw_reduce_max) return Operation::along_rows(kernels.largest_magnitude, {});
  return {};
}

namespace {

bool is_test(lw_reduce_kind kind) { return kind == lw_reduce_any || kind == lw_reduce_all; }
bool is_search(lw_reduce_kind kind) { return kind == lw_reduce_argmin || kind == lw_reduce_argmax; }

TypeSet output_types(lw_reduce_kind kind, lw_datatype input) {
  if (is_test(kind)) return TypeSet(lw_bool);
  if (is_search(kind)) return TypeSet(lw_s64);
  if (kActivationTypes.has(input)) return kActivationTypes;
  return TypeSet(kind == lw_reduce_sum ? lw_s64 : input);
}

class Reduce : public PlannedOperator<2, 3 + kMostCastNodes> {
 public:
  lw_status configure(lw_reduce_kind kind, lw_format input, lw_format output, uint32_t flags) {
    LW_TRY(check_enum("kind", kind, kReduceKindCount));
    LW_TRY(check_kept(kReduceKinds[kind].name));
    LW_TRY(check_format("input", input, kReduceKinds[kind].inputs));
    LW_TRY(check_format("output", output, output_types(kind, input.datatype)));
    LW_TRY(check_flags(flags, 0));
    kind_ = kind;
    program_.start(current_isa());
    const Value x = program_.load(kInput, input.datatype);
    program_.store(
        kOutput, output.datatype,
        is_test(kind) ? add_test(x, input) : (is_search(kind) ? add_search(x) : add_value(x, input, output)));
    program_.cost = element_size(input.datatype);
    program_.shares_rows = true;
    return kOk;
  }

  lw_status plan(const lw_layout* input, const lw_layout* output) {
    LW_TRY(read(kInput, "input", input));
    LW_TRY(read(kOutput, "output", output));
    const Shape &from = tensors_[kInput].shape, &to = tensors_[kOutput].shape;
    AxisSet reduced = 0;
    bool fits = to.rank == from.rank;
    for (size_t back = 0; fits && back < from.rank; ++back) {
      if (to.size_from_end(back) == from.size_from_end(back)) continue;
      fits = to.size_from_end(back) == 1;
      reduced |= AxisSet{1} << back;
    }
    if (!fits) {
      return refuse("output has shape %s: must be the shape of input, %s, with 1 for each reduced axis",
                    to.text().c_str(), from.text().c_str());
    }
    if (kReduceKinds[kind_].needs_an_element && tensors_[kInput].count == 0 && tensors_[kOutput].count != 0) {
      return refuse("input has shape %s: a reduced axis is empty, and %s needs an element", from.text().c_str(),
                    kReduceKinds[kind_].name.text);
    }
    const bool rounds = (kind_ == lw_reduce_sum || kind_ == lw_reduce_mean) && kModelFloats.has(tensors_[kInput].type);
    plan_.grid.cover_rows(from, tensors_, 2, reduced, kInput,
                          rounds || is_search(kind_) ? Grid::RowOrder::kRowMajor : Grid::RowOrder::kAny);
    if (!is_search(kind_)) plan_.grid.turn_if_faster(program_.casts().lanes);
    return plan_.resolve(program_, tensors_);
  }

  lw_status bind(const void* input, void* output) {
    LW_TRY(check_data(tensors_[kInput], input));
    LW_TRY(check_data(tensors_[kOutput], output));
    LW_TRY(check_overlap(tensors_[kOutput], output, tensors_[kInput], input, /*may_coincide=*/false));
    const void* const data[] = {output, input};
    plan_.bind(data);
    return kOk;
  }

 private:
  static constexpr size_t kInput = 1;

  Value add_test(Value x, lw_format format) {
    const size_t size = element_size(x.type);
    const uint64_t sign_bit = kModelFloats.has(x.type) ? uint64_t{1} << (8 * size - 1) : 0;
    const TruthParams params = {static_cast<uint64_t>(format.zero_point), ~sign_bit};
    constexpr lw_datatype kResultTypes[] = {lw_bool, lw_s16, lw_s32, lw_s64};
    const ReduceKernels& kernels = kernels_of<ReduceKernels>(program_.isa());
    const Reduction& reduction = (kind_ == lw_reduce_any ? kernels.any : kernels.all)[size_class(size)];
    return add_conversion(program_,
                          program_.apply(Operation::along_rows(reduction, params), kResultTypes[size_class(size)], {x}),
                          lw_bool);
  }

  Value add_search(Value x) {
    x.type = info(x.type).storage;  // Codes are in the order of their values, which F32 may not hold.
    const lw_datatype exact = kIntegers.has(x.type) && element_size(x.type) >= 4 ? lw_s64 : lw_f32;
    const ReduceKernels& kernels = kernels_of<ReduceKernels>(program_.isa());
    return program_.apply(
        Operation::along_rows((kind_ == lw_reduce_argmin ? kernels.argmin : kernels.argmax)[exact], {}), lw_s64,
        {add_conversion(program_, x, exact)});
  }

  Value add_reduction(Value x, Quantization codes = {}) {
    lw_datatype type;
    const Operation operation = reduce_operation(program_, kind_, &x, &type, codes);
    return program_.apply(operation, type, {x});
  }

  Value add_value(Value x, lw_format input, lw_format output) {
    if (kind_ == lw_reduce_min || kind_ == lw_reduce_max) {
      // Codes are in the order of their values, so only the result needs a cast.
      const Value extreme = add_reduction({x.id, info(x.type).storage});
      return add_cast(program_, {extreme.id, x.type}, input, output);
    }
    if (!kActivationTypes.has(x.type)) x = add_conversion(program_, x, lw_s64);
    const Value total = add_reduction(x, quantization_of(input));
    return add_conversion(program_, total, plain(total.type), output);
  }

  lw_reduce_kind kind_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

const char* lw_reduce_name(lw_reduce_kind kind) {
  return static_cast<size_t>(kind) < kReduceKindCount ? kReduceKinds[kind].name.text : nullptr;
}

lw_status lw_create_reduce_nd(lw_reduce_kind kind, lw_format input, lw_format output, uint32_t flags,
                              lw_operator_t* op_out) {
  return create<Reduce>(__func__, op_out, [&](Reduce& op) { return op.configure(kind, input, output, flags); });
}

lw_status lw_reshape_reduce_nd(lw_operator_t op, const lw_layout* input, const lw_layout* output) {
  return reshape<Reduce>(__func__, op, [&](Reduce& self) { return self.plan(input, output); });
}

lw_status lw_setup_reduce_nd(lw_operator_t op, const void* input, void* output) {
  return setup<Reduce>(__func__, op, [&](Reduce& self) { return self.bind(input, output); });
}

lw_status lw_run_reduce_nd(lw_reduce_kind kind, const lw_tensor* input, const lw_tensor* output, uint32_t flags,
                           const lw_executor* executor) {
  return run_once<Reduce>(__func__, executor, [&](Reduce& op) {
    LW_TRY(check_given("input", input));
    LW_TRY(check_given("output", output));
    LW_TRY(op.configure(kind, input->format, output->format, flags));
    LW_TRY(op.plan(&input->layout, &output->layout));
    return op.bind(input->data, output->data);
  });
}
