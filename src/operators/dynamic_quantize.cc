// Dynamic quantize: find a few scales, then quantize their elements while those are still in the cache.
#include <algorithm>

#include "src/operators/quantization_range.h"
#include "src/operators/quantize.h"

namespace lanewise {
namespace {

// The scales that are found together, and the most elements that they should cover so as to stay in the cache.
constexpr size_t kBatchScales = 256, kBatchElements = 16384;

// Scales that lie a fixed stride apart, in a rectangle of one row.
using Batch = Rectangle;

struct Groups {
  LoopNest between, within;
  bool are_columns;  // Whether neighbours in the input have different scales.
  size_t batch_size;

  template <class Visit>
  void for_each_batch(size_t begin, size_t end, Visit visit) const {
    while (begin < end) {
      Batch batch = between.rectangle_at(begin, begin + smaller(batch_size, end - begin));
      batch.extent.rows = 1;
      visit(batch);
      begin += batch.extent.columns;
    }
  }

  // Covers elements [begin, end) of each of a batch's groups with rectangles, in which a group is a row or a column.
  template <class Visit>
  void for_each_rectangle(const Batch& batch, size_t begin, size_t end, Visit&& visit) const {
    within.for_each_rectangle(begin, end, [&](const Rectangle& members) {
      for (size_t line = 0; line < members.extent.rows; ++line) {
        Rectangle rectangle;
        const size_t groups = batch.extent.columns, length = members.extent.columns;
        rectangle.extent = are_columns ? Extent{length, groups} : Extent{groups, length};
        for (size_t k = 0; k < kMaxOperands; ++k) {
          const ptrdiff_t across = between.columns().stride(k), along = within.columns().stride(k);
          rectangle.operands[k] = {batch.operands[k].offset + members.operands[k].at(line, 0),
                                   are_columns ? Steps{along, across} : Steps{across, along}};
        }
        visit(rectangle);
      }
    });
  }
};

struct BatchBounds {
  explicit BatchBounds(size_t count) {
    std::fill_n(lows, count, 0.0f);
    std::fill_n(highs, count, 0.0f);
  }

  float lows[kBatchScales], highs[kBatchScales];
};

class DynamicQuantizer : public Quantizer {
 public:
  lw_status configure(lw_datatype input, lw_datatype output, const lw_scheme* scheme, lw_convention convention,
                      const lw_range* output_range, uint32_t flags) {
    if (convention == lw_convention_multiplier) {
      return refuse("convention is multiplier: dynamic quantize finds divisors, so it must be onnx, pytorch or tflite");
    }
    LW_TRY(configure_quantize(input, output, scheme, convention, output_range, flags));
    const Isa isa = current_isa();
    kernels_ = &kernels_of<QuantizeKernels>(isa);
    scale_port_.open_output(isa, lw_f32, plain(scheme_.scale_type));
    if (scheme_.zero_point_type != lw_datatype_undefined) {
      zero_point_port_.open_output(isa, lw_f32, plain(scheme_.zero_point_type));
    }
    return range_.configure(scheme_, pipeline_.output.stored, limits_);
  }

  lw_status plan(const lw_layout* input, const lw_layout* scales, const lw_layout* output) {
    LW_TRY(Quantizer::plan(input, scales, output, Access::kWrite));
    // A channel is spread over the whole tensor, so nothing is gained by going on with it at once.
    is_fused_ = scheme_.policy != lw_per_channel && tensors_.scales.count > 1;
    for (const Part part : kParts) {
      Groups& groups = groups_[static_cast<size_t>(part)];
      tensors_.find_loops(part, groups.between, groups.within);
      groups.between.plan(LoopNest::Order::kAscending, kScales);
      groups.within.plan(LoopNest::Order::kAscending, kInput);
      const Dimension &across = groups.between.columns(), &along = groups.within.columns();
      groups.are_columns =
          across.size > 1 && (along.size == 1 || (across.strides[kInput] == 1 && along.strides[kInput] != 1));
      const size_t fitting = kBatchElements / larger<size_t>(groups.within.count(), 1);
      groups.batch_size = groups.are_columns ? kBatchScales : std::clamp<size_t>(fitting, 1, kBatchScales);
      // Groups go to different threads, so they must not share the bytes of a 4-bit output.
      is_fused_ &= !kNibbles.has(tensors_.output.type) || groups.between.has_even_strides(kOutput);
    }
    return kOk;
  }

  lw_status bind(const void* input, void* scales, void* zero_points, void* output) {
    scales_ = scales;
    zero_points_ = zero_points;
    LW_TRY(Quantizer::bind(input, scales, zero_points, output));
    const Tensor* const tensors[] = {&tensors_.scales, &tensors_.zero_points, &tensors_.input, &tensors_.output};
    const void* const data[] = {scales, zero_points, input, output};
    for (size_t written = 0; written < 2; ++written) {
      for (size_t other = written + 1; other < 4; ++other) {
        LW_TRY(check_overlap(*tensors[written], data[written], *tensors[other], data[other], /*may_coincide=*/false));
      }
    }
    return kOk;
  }

  void compute(const Threads& threads) const {
    if (tensors_.scales.count == 1) {
      find_only_scale(threads);
    } else {
      for (const Groups& groups : groups_) find_scales(groups, threads);
    }
    clear_unused_nibble(tensors_.zero_points, zero_points_);
    if (!is_fused_) return Quantizer::compute(threads);
    clear_unused_nibble(tensors_.output, data_.output);
  }

 private:
  void find_scales(const Groups& groups, const Threads& threads) const {
    const size_t members = groups.within.count();
    const size_t cost = kCost * smaller(members, kTaskCost) + 100;
    threads.split(groups.between.count(), cost, groups.are_columns ? 64 : 1, [&](size_t begin, size_t end) {
      if (kNibbles.has(tensors_.zero_points.type)) {
        begin = groups.between.byte_boundary(begin, kZeroPoints);
        end = groups.between.byte_boundary(end, kZeroPoints);
      }
      PipelineTask quantize(pipeline_, data_);
      groups.for_each_batch(begin, end, [&](const Batch& batch) {
        BatchBounds bounds(batch.extent.columns);
        widen(bounds, groups, batch, 0, members);
        write_scales(bounds, batch);
        if (is_fused_) groups.for_each_rectangle(batch, 0, members, quantize);
      });
    });
  }

  // Here the threads share one group. Bounds are exact, so how it is cut changes nothing.
  void find_only_scale(const Threads& threads) const {
    const Groups& groups = groups_[0];
    const Batch batch = groups.between.rectangle_at(0, 1);
    const size_t members = groups.within.count();
    const size_t tiles = std::clamp<size_t>(members / (kTaskCost / 2), 1, kBatchScales);
    const size_t share = divide_round_up(members, tiles);
    BatchBounds partial(tiles);
    threads.for_each(tiles, [&](size_t tile) {
      BatchBounds bounds(1);
      widen(bounds, groups, batch, tile * share, smaller(members, (tile + 1) * share));
      partial.lows[tile] = bounds.lows[0];
      partial.highs[tile] = bounds.highs[0];
    });
    in_default_float_mode([&] {
      partial.lows[0] = *std::min_element(partial.lows, partial.lows + tiles);
      partial.highs[0] = *std::max_element(partial.highs, partial.highs + tiles);
      write_scales(partial, batch);
    });
  }

  void widen(BatchBounds& bounds, const Groups& groups, const Batch& batch, size_t begin, size_t end) const {
    const Port& port = pipeline_.inputs[0];
    const auto kernel = groups.are_columns ? kernels_->bound_columns : kernels_->bound_rows;
    Reader reader;
    reader.open(port, data_.inputs[0]);
    groups.for_each_rectangle(batch, begin, end, [&](const Rectangle& rectangle) {
      const Placement& input = rectangle.operands[kInput];
      Extent largest = rectangle.extent;
      if (groups.are_columns || Reader::needs_buffer(port, input.steps, largest.columns, Reader::Form::kRows)) {
        largest.columns = smaller(largest.columns, kBlockFloats);
        largest.rows = kBlockFloats / largest.columns;
      }
      for_each_block(rectangle.extent, largest, [&](size_t row, size_t column, Extent block) {
        const size_t first = groups.are_columns ? column : row;
        kernel(block, reader.read(input.from(row, column), block, Reader::Form::kRows), bounds.lows + first,
               bounds.highs + first);
      });
    });
  }

  void write_scales(const BatchBounds& bounds, const Batch& batch) const {
    const size_t count = batch.extent.columns;
    const CodeRange range = range_;
    float scales[kBatchScales];
    for (size_t i = 0; i < count; ++i) scales[i] = range.scale(bounds.lows[i], bounds.highs[i]);

    const auto write = [&](const Port& port, void* data, const Placement& placement, auto value_at) {
      Writer writer;
      writer.open(port, data);
      auto* values = static_cast<float*>(writer.target(placement, batch.extent).data);
      for (size_t i = 0; i < count; ++i) values[i] = value_at(i);
      writer.commit(placement, batch.extent);
    };
    write(scale_port_, scales_, batch.operands[kScales], [&](size_t i) { return scales[i]; });
    if (tensors_.zero_points.count == 0) return;
    write(zero_point_port_, zero_points_, batch.operands[kZeroPoints],
          [&](size_t i) { return range.zero_point(bounds.lows[i], scales[i]); });
  }

  const QuantizeKernels* kernels_;
  CodeRange range_;
  Port scale_port_, zero_point_port_;
  Groups groups_[2];  // By Part.
  bool is_fused_;
  void *scales_, *zero_points_;
};

}  // namespace
}  // namespace lanewise

using namespace lanewise;

lw_status lw_create_dynamic_quantize_nd(lw_datatype input, lw_datatype output, const lw_scheme* scheme,
                                        lw_convention convention, const lw_range* output_range, uint32_t flags,
                                        lw_operator_t* op_out) {
  return create<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op_out, [&](DynamicQuantizer& op) {
    return op.configure(input, output, scheme, convention, output_range, flags);
  });
}

lw_status lw_reshape_dynamic_quantize_nd(lw_operator_t op, const lw_layout* input, const lw_layout* scales,
                                         const lw_layout* output) {
  return reshape<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op,
                                   [&](DynamicQuantizer& self) { return self.plan(input, scales, output); });
}

lw_status lw_setup_dynamic_quantize_nd(lw_operator_t op, const void* input, void* scales_out, void* zero_points_out,
                                       void* output) {
  return setup<DynamicQuantizer>(__func__, Family::kDynamicQuantize, op, [&](DynamicQuantizer& self) {
    return self.bind(input, scales_out, zero_points_out, output);
  });
}
