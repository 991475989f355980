// The fused operator. Which nodes can be fused depends on how the inputs broadcast, so its program is built at reshape.
#include "src/core/engine/plan.h"
#include "src/core/runtime/arguments.h"
#include "src/core/runtime/operator.h"
#include "src/fused/lowering.h"
#include "src/fused/narrowing.h"

namespace lanewise {
namespace {

// All that a run needs.
struct FusedPlan {
  // Room for the worst graphs. With its cast, one node of the graph may become three nodes and four values of the
  // program. Where rows go in passes, a softmax takes three calls, and a norm six views and fourteen operands. An
  // output takes two casts and a store.
  static constexpr size_t kNodes = LW_MAX_GRAPH_NODES, kStoring = 3 * kMaxTensors;

  Instruction instructions[8 * kNodes];
  ProgramOf<3 * kNodes + kStoring, 4 * kNodes + kStoring, 5 * kNodes + kStoring> program;
  PlanOf<3 * kNodes + kStoring, 6 * kNodes + kStoring, 14 * kNodes + 2 * kStoring> plan;

  lw_status compute(const Threads& threads) const {
    plan.run(threads);
    return kOk;
  }
};

// What only create, reshape and setup need. A one-shot drops it before it runs, to stay within its bound on the stack.
class FusedBuilder {
 public:
  explicit FusedBuilder(FusedPlan& result) : result_(result) {}

  // Each of the three gets a function that gives tensor k's argument; see FusedGraph for their order.
  template <class FormatOf>
  lw_status configure(const lw_graph* graph, FormatOf format_of, uint32_t flags) {
    LW_TRY(graph_.read(graph, format_of));
    isa_ = current_isa();
    graph_.may_compute_in_f16 = (flags & LW_FLAG_FAST_MATH) != 0;
    for (size_t k = 0; k < graph_.tensor_count(); ++k)
      graph_.may_compute_in_f16 &= graph_.formats[k].datatype == lw_f16;
    return check_flags(flags, LW_FLAG_FAST_MATH);
  }

  template <class LayoutOf>
  lw_status plan(LayoutOf layout_of) {
    for (size_t k = 0; k < graph_.tensor_count(); ++k) {
      const Access access = k < graph_.output_count ? Access::kWrite : Access::kRead;
      LW_TRY(read_layout(graph_.name_of(k), layout_of(k), graph_.formats[k].datatype, access, &tensors_[k]));
    }
    return plan_tensors();
  }

  template <class DataOf>
  lw_status bind(DataOf data_of) {
    const void* data[kMaxTensors];
    for (size_t k = 0; k < graph_.tensor_count(); ++k) LW_TRY(check_data(tensors_[k], data[k] = data_of(k)));
    for (size_t k = 0; k < graph_.output_count; ++k) {
      for (size_t other = k + 1; other < graph_.tensor_count(); ++other) {
        LW_TRY(check_overlap(tensors_[k], data[k], tensors_[other], data[other], other >= graph_.output_count));
      }
    }
    if (unlikely(result_.plan.would_overwrite_an_input(data))) {
      result_.program.assumes_apart = false;
      LW_TRY(call_on_large_stack([&] { return result_.plan.resolve(result_.program, tensors_); }));
    }
    result_.plan.bind(data);
    return kOk;
  }

  // Element k of the two arrays, as if the inputs followed the outputs.
  template <class Output, class Input>
  std::common_type_t<const Output*, const Input*> among(const Output* outputs, const Input* inputs, size_t k) const {
    return k < graph_.output_count ? outputs + k : inputs + (k - graph_.output_count);
  }

 private:
  [[gnu::noinline]] lw_status plan_tensors() {
    Shape shape = tensors_[graph_.output_count].shape;
    for (size_t k = graph_.output_count + 1; k < graph_.tensor_count(); ++k) {
      LW_TRY(broadcast("the broadcast of the inputs before", &shape, tensors_[k].name, tensors_[k].shape));
    }
    LW_TRY(check_narrowing(graph_, shape.size_from_end(0)));
    uint64_t spans_rows = 0;
    LW_TRY(trace_shapes(shape, &spans_rows));
    bool has_per_row_output = false, has_elements = false;
    for (size_t k = 0; k < graph_.output_count; ++k) {
      Shape per_row = shape;
      if (shape.rank != 0) per_row.dims[shape.rank - 1] = 1;
      const bool may_be_per_row = (spans_rows >> graph_.stored[k] & 1) == 0;
      if (may_be_per_row && tensors_[k].shape == per_row) {
        has_per_row_output |= shape.size_from_end(0) != 1;
      } else {
        LW_TRY(check_broadcast_shape(tensors_[k], "the inputs", shape));
      }
      has_elements |= tensors_[k].count != 0;
    }
    if (!has_elements) return result_.plan.resolve_nothing();

    size_t largest = 0, bytes = 0;
    for (size_t k = 0; k < graph_.tensor_count(); ++k) {
      largest = tensors_[k].count > tensors_[largest].count ? k : largest;
      bytes += smaller(smaller(tensors_[k].count, tensors_[k].span) * element_size(tensors_[k].type),
                       SIZE_MAX / kMaxTensors);
    }
    const bool is_cached = bytes < thresholds.prefetched_bytes;
    result_.program.start(isa_);
    result_.program.cost = graph_.cost;
    result_.program.assumes_apart = true;
    if (graph_.has_row_nodes || has_per_row_output) {
      result_.plan.grid.cover_rows(shape, tensors_, graph_.tensor_count(), AxisSet{1}, largest);
      if (graph_.is_small()) result_.plan.grid.turn_if_faster(result_.program.casts().lanes);
    } else {
      result_.plan.grid.cover_elements(shape, tensors_, graph_.tensor_count());
      if (is_cached) result_.plan.grid.keep_tables_in_l1(tensors_);  // Memory is fastest in long runs.
    }
    List<Instruction> code(result_.instructions);
    lower(graph_, spans_rows, result_.plan.grid, /*prefetches=*/!is_cached, result_.program, code);
    if (code.has_overflowed()) return fail(lw_status_out_of_memory, "out of memory for the graph's instructions");
    return result_.plan.resolve(result_.program, tensors_);
  }

  // Sets bit i of `*spans_rows` if node i has the graph's last dimension, and refuses an extreme of empty rows. On each
  // axis a node has either the graph's size or 1, so a set of axes describes its shape.
  lw_status trace_shapes(const Shape& shape, uint64_t* spans_rows) const {
    const auto axes_where = [](const Shape& of, auto holds) {
      AxisSet axes = 0;
      for (size_t back = 0; back < of.rank; ++back) axes |= AxisSet{holds(of.size_from_end(back))} << back;
      return axes;
    };
    constexpr AxisSet kLastAxis = 1;
    const AxisSet empty_axes = axes_where(shape, [](size_t size) { return size == 0; });
    AxisSet axes[LW_MAX_GRAPH_NODES];
    for (size_t index = 0; index < graph_.node_count; ++index) {
      const lw_node& node = graph_.nodes[index];
      axes[index] = node.kind != lw_node_input ? 0
                                               : axes_where(tensors_[graph_.tensor_of_input(node)].shape,
                                                            [](size_t size) { return size != 1; });
      for (size_t i = 0; i < arity_of(node.kind); ++i) axes[index] |= axes[operand_of(node, i)];
      if (node.kind == lw_node_reduce) {
        if (node.function >= lw_reduce_min && (axes[index] & empty_axes) == kLastAxis) {
          return refuse("graph.nodes[%zu] is a %s of empty rows: it needs an element", index,
                        lw_reduce_name(static_cast<lw_reduce_kind>(node.function)));
        }
        axes[index] &= ~kLastAxis;
      }
      *spans_rows |= uint64_t{axes[index] & kLastAxis} << index;
    }
    return kOk;
  }

  Isa isa_;
  FusedGraph graph_;
  Tensor tensors_[kMaxTensors];
  FusedPlan& result_;
};

struct Fused : lw_operator {
  FusedPlan result;
  FusedBuilder builder{result};

  lw_status compute(const Threads& threads) const { return result.compute(threads); }
};

template <class Input, class Output>
lw_status check_arrays(const Input* inputs, const Output* outputs) {
  if (inputs == nullptr) return missing("inputs");
  return outputs == nullptr ? missing("outputs") : kOk;
}

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_fused_nd(const lw_graph* graph, const lw_format* inputs, const lw_format* outputs, uint32_t flags,
                             lw_operator_t* op_out) {
  return create<Fused>(__func__, op_out, [&](Fused& op) {
    LW_TRY(check_arrays(inputs, outputs));
    return op.builder.configure(graph, [&](size_t k) { return *op.builder.among(outputs, inputs, k); }, flags);
  });
}

lw_status lw_reshape_fused_nd(lw_operator_t op, const lw_layout* inputs, const lw_layout* outputs) {
  return reshape<Fused>(__func__, op, [&](Fused& self) {
    LW_TRY(check_arrays(inputs, outputs));
    return self.builder.plan([&](size_t k) { return self.builder.among(outputs, inputs, k); });
  });
}

lw_status lw_setup_fused_nd(lw_operator_t op, const void* const* inputs, void* const* outputs) {
  return setup<Fused>(__func__, op, [&](Fused& self) {
    LW_TRY(check_arrays(inputs, outputs));
    return self.builder.bind([&](size_t k) { return *self.builder.among(outputs, inputs, k); });
  });
}

lw_status lw_run_fused_nd(const lw_graph* graph, const lw_tensor* inputs, const lw_tensor* outputs, uint32_t flags,
                          const lw_executor* executor) {
  return run_once<FusedPlan>(__func__, executor, [&](FusedPlan& result) {
    FusedBuilder op(result);
    LW_TRY(check_arrays(inputs, outputs));
    LW_TRY(op.configure(graph, [&](size_t k) { return op.among(outputs, inputs, k)->format; }, flags));
    LW_TRY(op.plan([&](size_t k) { return &op.among(outputs, inputs, k)->layout; }));
    return op.bind([&](size_t k) { return op.among(outputs, inputs, k)->data; });
  });
}
