#include "model/formats/ptd.hpp"

#include "external_data_generated.h"
#include "model/formats/flatbuffer.hpp"
#include "model/program/validate.hpp"

namespace dimscope {
namespace {

TensorSpec read_layout(FlatBuffer& buffer, const ptd::Layout& layout) {
  TensorSpec spec{.dtype = stored_dtype(layout.dtype()),
                  .sizes = buffer.numbers<std::int64_t>(layout.sizes()),
                  .dim_order = buffer.numbers<std::int64_t>(layout.dim_order()),
                  .is_const = true};
  validate_layout(spec.sizes, spec.dim_order);
  return spec;
}

}  // namespace

bool is_ptd(const Bytes& bytes) { return bytes.has_at(4, ptd::RootIdentifier()); }

ExternalData read_ptd(const Bytes& bytes) {
  if (!is_ptd(bytes) || !bytes.has_at(8, "FH01")) fail("it is not a .ptd file");
  const Bytes segment_area = bytes.from(bytes.read<std::uint64_t>(32));
  FlatBuffer buffer(bytes);
  const auto& root = buffer.verified_root<ptd::Root>();
  if (root.version() != 0) fail("version {} of the .ptd format is unknown; we read version 0", root.version());

  const auto segments = buffer.tables(root.segments());
  ExternalData data;
  for (const ptd::Entry* stored : buffer.tables(root.entries())) {
    const std::string key = buffer.text(stored->key());
    within("entry", key, [&] {
      const ptd::Segment& segment = *item_at(segments, stored->segment(), "segment");
      data[key].bytes = segment_area.slice(segment.offset(), segment.size());
      if (stored->layout() != nullptr) data[key].layout = read_layout(buffer, *stored->layout());
    });
  }
  return data;
}

}  // namespace dimscope
