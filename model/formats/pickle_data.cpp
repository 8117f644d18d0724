#include "model/formats/pickle_data.hpp"

#include <bit>
#include <unordered_map>
#include <utility>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {
namespace {

using Kind = PickleItem::Kind;

enum class Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  float64 = 'G',
  int32 = 'J',
  uint8 = 'K',
  uint16 = 'M',
  none = 'N',
  persistent_id = 'Q',
  reduce = 'R',
  text = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  get = 'h',
  long_get = 'j',
  put = 'q',
  long_put = 'r',
  set_item = 's',
  tuple = 't',
  set_items = 'u',
  empty_dictionary = '}',
  protocol = 0x80,
  new_object = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  true_value = 0x88,
  false_value = 0x89,
  long_integer = 0x8a,
};

class Parser {
 public:
  explicit Parser(Bytes bytes) : bytes_(std::move(bytes)) {}

  PickleData parse() && {
    for (auto opcode = next<Opcode>(); opcode != Opcode::stop; opcode = next<Opcode>()) step(opcode);
    data_.root = top();
    return std::move(data_);
  }

 private:
  template <class Number>
  Number next() {
    position_ += sizeof(Number);
    return bytes_.read<Number>(position_ - sizeof(Number));
  }

  std::string next_text(std::size_t size) {
    position_ += size;
    return std::string(bytes_.slice(position_ - size, size).text());
  }

  std::string next_line() {
    std::string line;
    for (char c = next<char>(); c != '\n'; c = next<char>()) line += c;
    return line;
  }

  std::int64_t next_long() {
    const std::string digits = next_text(next<std::uint8_t>());
    if (digits.size() > sizeof(std::int64_t)) fail("an integer does not fit 64 bits");
    std::int64_t number = !digits.empty() && static_cast<std::int8_t>(digits.back()) < 0 ? -1 : 0;
    std::memcpy(&number, digits.data(), digits.size());
    return number;
  }

  std::string next_global() {
    const std::string module = next_line();
    return module + "." + next_line();
  }

  void push(PickleItem item) {
    limits::nodes.enforce(data_.items.size());
    stack_.push_back(data_.items.size());
    data_.items.push_back(std::move(item));
  }

  [[nodiscard]] std::size_t top() const {
    if (stack_.empty()) fail("the pickle's stack is empty");
    return stack_.back();
  }

  std::vector<std::size_t> pop(std::size_t count) {
    if (count > stack_.size()) fail("the pickle's stack is too short");
    std::vector<std::size_t> popped(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  std::vector<std::size_t> pop_to_mark() {
    if (marks_.empty()) fail("the pickle lacks a mark");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }

  void extend_top(const std::vector<std::size_t>& parts) {
    auto& existing = data_.items[top()].parts;
    existing.insert(existing.end(), parts.begin(), parts.end());
  }

  void recall(std::uint32_t slot) {
    const auto found = memo_.find(slot);
    if (found == memo_.end()) fail("the pickle refers to object {}, which it has not stored", slot);
    stack_.push_back(found->second);
  }

  void store(std::uint32_t slot) { memo_[slot] = top(); }

  void step(Opcode opcode) {
    switch (opcode) {
      case Opcode::protocol:
        return static_cast<void>(next<std::uint8_t>());
      case Opcode::mark:
        return marks_.push_back(stack_.size());
      case Opcode::none:
        return push({});
      case Opcode::true_value:
        return push({.kind = Kind::boolean, .integer = 1});
      case Opcode::false_value:
        return push({.kind = Kind::boolean});
      case Opcode::uint8:
        return push({.kind = Kind::integer, .integer = next<std::uint8_t>()});
      case Opcode::uint16:
        return push({.kind = Kind::integer, .integer = next<std::uint16_t>()});
      case Opcode::int32:
        return push({.kind = Kind::integer, .integer = next<std::int32_t>()});
      case Opcode::long_integer:
        return push({.kind = Kind::integer, .integer = next_long()});
      case Opcode::float64:
        return push({.kind = Kind::real, .real = std::bit_cast<double>(std::byteswap(next<std::uint64_t>()))});
      case Opcode::text:
        return push({.kind = Kind::text, .text = next_text(next<std::uint32_t>())});
      case Opcode::global:
        return push({.kind = Kind::global, .text = next_global()});
      case Opcode::empty_tuple:
      case Opcode::empty_list:
        return push({.kind = Kind::sequence});
      case Opcode::empty_dictionary:
        return push({.kind = Kind::dictionary});
      case Opcode::tuple:
        return push({.kind = Kind::sequence, .parts = pop_to_mark()});
      case Opcode::tuple1:
        return push({.kind = Kind::sequence, .parts = pop(1)});
      case Opcode::tuple2:
        return push({.kind = Kind::sequence, .parts = pop(2)});
      case Opcode::tuple3:
        return push({.kind = Kind::sequence, .parts = pop(3)});
      case Opcode::reduce:
      case Opcode::new_object:
        return push({.kind = Kind::call, .parts = pop(2)});
      case Opcode::persistent_id:
        return push({.kind = Kind::persistent, .parts = pop(1)});
      case Opcode::build:
        return static_cast<void>(pop(1));
      case Opcode::append:
        return extend_top(pop(1));
      case Opcode::set_item:
        return extend_top(pop(2));
      case Opcode::appends:
      case Opcode::set_items:
        return extend_top(pop_to_mark());
      case Opcode::put:
        return store(next<std::uint8_t>());
      case Opcode::long_put:
        return store(next<std::uint32_t>());
      case Opcode::get:
        return recall(next<std::uint8_t>());
      case Opcode::long_get:
        return recall(next<std::uint32_t>());
      case Opcode::stop:
        return;
    }
    fail("pickle opcode {:#04x} is not one that torch.save writes for tensors", std::to_underlying(opcode));
  }

  Bytes bytes_;
  std::size_t position_ = 0;
  PickleData data_;
  std::vector<std::size_t> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, std::size_t> memo_;
};

}  // namespace

PickleData parse_pickle(const Bytes& bytes) { return Parser(bytes).parse(); }

}  // namespace dimscope
