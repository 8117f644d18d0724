#include "model/formats/etdump_reader.hpp"

#include <utility>

#include "etdump_generated.h"
#include "model/formats/flatbuffer.hpp"
#include "model/program/validate.hpp"

namespace dimscope {
namespace {

constexpr std::size_t identifier_offset = 8;
constexpr std::string_view kernel_prefix = "native_call_";

template <class Event>
bool is_inside_delegate(const Event& event) {
  return event.delegate_id() != -1 || (event.delegate_label() != nullptr && !event.delegate_label()->empty());
}

class EtDumpReader {
 public:
  EtDumpReader(const Bytes& bytes, std::optional<Bytes> debug_buffer)
      : buffer_(bytes), debug_buffer_(std::move(debug_buffer)) {}

  EtDump read() {
    const auto& root = buffer_.verified_size_prefixed_root<etdp::Root>();
    if (root.version() != 0) fail("it is an ETDump of version {}, and we read version 0", root.version());
    for (const etdp::Block* block : buffer_.tables(root.blocks())) {
      within("run", dump_.runs.size(), [&] { read_block(*block); });
    }
    return std::move(dump_);
  }

 private:
  void read_block(const etdp::Block& block) {
    for (const etdp::Event* event : buffer_.tables(block.events())) {
      if (event->timing() != nullptr) add_timing(*event->timing());
      if (event->log() != nullptr && !is_inside_delegate(*event->log())) add_log(*event->log());
    }
    if (!run_.calls.empty() || !run_.outputs.empty()) dump_.runs.push_back(std::move(run_));
    run_ = {};
    is_call_open_ = false;
  }

  /// Events are written as they end, so an instruction's own timing comes after its kernel's and after its values.
  DeviceCall& call_at(std::int32_t instruction) {
    if (!is_call_open_ || run_.calls.back().instruction != instruction) {
      run_.calls.push_back({.instruction = instruction});
    }
    is_call_open_ = true;
    return run_.calls.back();
  }

  void add_timing(const etdp::Timing& timing) {
    const std::string name = buffer_.text(timing.name());
    const std::uint64_t ticks = timing.end() > timing.start() ? timing.end() - timing.start() : 0;
    if (is_inside_delegate(timing)) return add_kernel(timing, ticks);
    if (name == "Program::load_method") dump_.load_ticks += ticks;
    if (name == "Method::execute" || name == "Method::step") run_.ticks += ticks;
    if (timing.instruction() < 0) return;
    if (name.starts_with(kernel_prefix)) {
      call_at(timing.instruction()).name = name.substr(kernel_prefix.size());
    } else if (name.ends_with("_CALL")) {
      DeviceCall& call = call_at(timing.instruction());
      call.ticks = ticks;
      call.is_delegate = name == "DELEGATE_CALL";
      if (call.name.empty()) call.name = name;
      is_call_open_ = false;
    }
  }

  void add_kernel(const etdp::Timing& timing, std::uint64_t ticks) {
    if (timing.instruction() < 0) return;
    const std::string label = buffer_.text(timing.delegate_label());
    const std::string name = label.empty() ? fmt::format("event {}", timing.delegate_id()) : label;
    call_at(timing.instruction()).kernels.push_back({name, ticks});
  }

  void add_log(const etdp::Log& log) {
    if (log.value() == nullptr) return;
    const bool is_output = log.value()->is_output() != nullptr && log.value()->is_output()->value();
    if (is_output || log.instruction() >= 0) {
      add_values(*log.value(), is_output ? run_.outputs : call_at(log.instruction()).values);
    }
  }

  void add_values(const etdp::Logged& logged, std::vector<DeviceValue>& values) {
    if (logged.tensors() != nullptr) {
      for (const etdp::Tensor* tensor : buffer_.tables(logged.tensors()->items())) {
        values.push_back(read_tensor(*tensor));
      }
    } else if (logged.tensor() != nullptr) {
      values.push_back(read_tensor(*logged.tensor()));
    } else if (logged.integer() != nullptr) {
      values.push_back({.array = scalar_array(DType::int64, logged.integer()->value())});
    } else if (logged.real() != nullptr) {
      values.push_back({.array = scalar_array(DType::float64, logged.real()->value())});
    } else if (logged.flag() != nullptr) {
      values.push_back({.array = scalar_array(DType::boolean, logged.flag()->value())});
    } else {
      values.emplace_back();
    }
  }

  DeviceValue read_tensor(const etdp::Tensor& tensor) {
    Dims sizes = buffer_.numbers<std::int64_t>(tensor.sizes());
    Dims strides = buffer_.numbers<std::int64_t>(tensor.strides());
    validate_strides(sizes, strides);
    const TensorVal layout =
        make_val(stored_dtype(tensor.dtype()), std::move(sizes), std::move(strides), newest_release);
    // The runtime's tensors are always dense. A negative offset says that the device logged no bytes.
    if (!debug_buffer_ || tensor.offset() < 0 || !is_dense_in(layout.sizes, layout.strides, layout.dim_order)) {
      return {.layout = layout};
    }
    const Bytes bytes = within("the debug buffer is too short", [&] {
      return debug_buffer_->slice(static_cast<std::uint64_t>(tensor.offset()), byte_count(layout.dtype, layout.sizes));
    });
    return {.layout = layout, .array = make_array(layout.dtype, layout.sizes, layout.dim_order, bytes)};
  }

  FlatBuffer buffer_;
  std::optional<Bytes> debug_buffer_;
  EtDump dump_;
  DeviceRun run_;
  bool is_call_open_ = false;
};

}  // namespace

bool is_etdump(const Bytes& bytes) { return bytes.has_at(identifier_offset, "ED0"); }

EtDump read_etdump(const Bytes& bytes, const std::optional<Bytes>& debug_buffer) {
  if (!is_etdump(bytes)) fail("it is not an ETDump");
  const Bytes identifier = bytes.slice(identifier_offset, 4);
  if (identifier.text() != "ED00") fail("it is an ETDump of format {}, and we read ED00", identifier.text());
  return EtDumpReader(bytes, debug_buffer).read();
}

}  // namespace dimscope
