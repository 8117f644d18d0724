#include "model/formats/torch_save.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"
#include "model/formats/pickle_data.hpp"
#include "model/formats/zip.hpp"
#include "model/program/validate.hpp"
#include "model/tensor/tensor_meta.hpp"

namespace dimscope {
namespace {

using Kind = PickleItem::Kind;

std::optional<DType> dtype_of_storage(std::string_view type) {
  static const std::map<std::string_view, DType> types{{"torch.ByteStorage", DType::uint8},
                                                       {"torch.CharStorage", DType::int8},
                                                       {"torch.ShortStorage", DType::int16},
                                                       {"torch.IntStorage", DType::int32},
                                                       {"torch.LongStorage", DType::int64},
                                                       {"torch.HalfStorage", DType::float16},
                                                       {"torch.FloatStorage", DType::float32},
                                                       {"torch.DoubleStorage", DType::float64},
                                                       {"torch.BoolStorage", DType::boolean},
                                                       {"torch.BFloat16Storage", DType::bfloat16},
                                                       {"torch.ComplexFloatStorage", DType::complex64},
                                                       {"torch.ComplexDoubleStorage", DType::complex128}};
  const auto found = types.find(type);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

class Collector {
 public:
  explicit Collector(const Bytes& archive) : zip_(archive) {
    const std::vector<std::string> names = zip_.names();
    const auto pickle = std::ranges::find_if(names, [](const auto& name) { return name.ends_with("/data.pkl"); });
    if (pickle == names.end()) fail("no data.pkl: torch.save did not write this");
    folder_ = pickle->substr(0, pickle->rfind('/'));
    data_ = parse_pickle(zip_.read(*pickle));
  }

  std::vector<SavedValue> collect() && {
    visit(data_.items[data_.root], "", 0);
    return std::move(values_);
  }

 private:
  [[nodiscard]] const PickleItem& part(const PickleItem& item, std::size_t index) const {
    if (index >= item.parts.size()) fail("a tensor record is incomplete");
    return data_.items[item.parts[index]];
  }

  [[nodiscard]] Dims integers(const PickleItem& item) const {
    limits::rank.enforce(item.parts.size());
    Dims numbers;
    for (const std::size_t index : item.parts) numbers.push_back(data_.items[index].integer);
    return numbers;
  }

  /// The arguments are (storage, offset, sizes, strides, ...), and the storage's id is ("storage", type, key, ...).
  [[nodiscard]] std::optional<Array> tensor(const PickleItem& arguments) const {
    const PickleItem& id = part(part(arguments, 0), 0);
    const std::optional<DType> dtype = dtype_of_storage(part(id, 1).text);
    if (!dtype) return std::nullopt;
    return array_from_storage(*dtype, integers(part(arguments, 2)), integers(part(arguments, 3)),
                              part(arguments, 1).integer, zip_.read(folder_ + "/data/" + part(id, 2).text));
  }

  void visit_entries(const PickleItem& item, std::size_t first, std::size_t depth) {
    for (std::size_t i = first; i + 1 < item.parts.size(); i += 2) visit(part(item, i + 1), part(item, i).text, depth);
  }

  void visit_call(const PickleItem& call, const std::string& key, std::size_t depth) {
    const std::string& callable = part(call, 0).text;
    if (callable == "collections.OrderedDict") return visit_entries(call, 2, depth);
    if (callable.starts_with("torch._utils._rebuild_parameter")) return visit(part(part(call, 1), 0), key, depth);
    values_.push_back({key, callable == "torch._utils._rebuild_tensor_v2" ? tensor(part(call, 1)) : std::nullopt});
  }

  void visit(const PickleItem& item, const std::string& key, std::size_t depth) {
    limits::json_depth.enforce(depth);
    // Shared objects let a short pickle describe a vast tree.
    if (++visits_ > 16 * data_.items.size()) fail("the pickle repeats its objects too often");
    switch (item.kind) {
      case Kind::sequence:
        for (const std::size_t index : item.parts) visit(data_.items[index], key, depth + 1);
        return;
      case Kind::dictionary:
        return visit_entries(item, 0, depth + 1);
      case Kind::call:
        return visit_call(item, key, depth + 1);
      case Kind::boolean:
        return values_.push_back({key, scalar_array(DType::boolean, item.integer != 0)});
      case Kind::integer:
        return values_.push_back({key, scalar_array(DType::int64, item.integer)});
      case Kind::real:
        return values_.push_back({key, scalar_array(DType::float64, item.real)});
      default:
        return values_.push_back({key, std::nullopt});
    }
  }

  ZipReader zip_;
  std::string folder_;
  PickleData data_;
  std::vector<SavedValue> values_;
  std::size_t visits_ = 0;
};

}  // namespace

std::vector<SavedValue> read_torch_save(const Bytes& archive) {
  if (archive.empty()) return {};
  return Collector(archive).collect();
}

Array array_from_storage(DType dtype, const Dims& sizes, const Dims& strides, std::int64_t offset,
                         const Bytes& storage) {
  validate_strides(sizes, strides);
  const std::uint64_t bytes = byte_count(dtype, sizes);
  if (bytes == 0) return make_array(dtype, sizes, contiguous_order(sizes.size()), {});
  if (offset < 0 || std::cmp_greater(offset, storage.size())) fail("storage offset {} is out of range", offset);
  const Bytes rest = storage.from(static_cast<std::uint64_t>(offset) * element_size(dtype));
  DimOrder order = compiler_dim_order(sizes, strides, newest_release);
  if (is_dense_in(sizes, strides, order)) return make_array(dtype, sizes, std::move(order), rest.slice(0, bytes));
  if (bytes > rest.size()) limits::expanded_bytes.enforce(bytes);
  return gather_strided(dtype, sizes, strides, rest, contiguous_order(sizes.size()));
}

}  // namespace dimscope
