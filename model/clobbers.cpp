#include "model/clobbers.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace dimscope {
namespace {

/// A cond: instructions after `test` and up to `skip` are one branch, and those after that, before `end`, the other.
struct Branches {
  std::int32_t test = 0;
  std::int32_t skip = 0;
  std::int32_t end = 0;
};

/// A backward jump.
struct Loop {
  std::int32_t first = 0;
  std::int32_t last = 0;
};

/// A read or a whole write of a planned tensor's bytes.
struct Event {
  std::int32_t at = 0;
  bool is_write = false;
};

class ClobberSearch {
 public:
  ClobberSearch(const Method& method, const Dataflow& flow)
      : method_(method), flow_(flow), events_(method.values.size()) {}

  std::vector<Clobber> run() && {
    find_control_flow();
    list_events();
    for (const ValueIndex input : method_.inputs) write(input, before_first_instruction);
    for (ValueIndex index = 0; index < std::ssize(method_.values); ++index) {
      if (flow_.values[index].is_state) write(index, before_first_instruction);
    }
    for (std::int32_t at = 0; at < std::ssize(flow_.access); ++at) {
      for (const ValueIndex index : flow_.access[at].writes) {
        if (writes_whole(flow_.access[at], index)) write(flow_.base_of(index), at);
      }
    }
    std::ranges::stable_sort(clobbers_, {}, &Clobber::read_at);
    return std::move(clobbers_);
  }

 private:
  static bool writes_whole(const Access& access, ValueIndex index) {
    return !(access.alias && access.alias->name == index) && !std::ranges::contains(access.reads, index);
  }

  [[nodiscard]] const JumpFalseCall* jump_at(std::int32_t at) const {
    return std::get_if<JumpFalseCall>(&method_.instructions[at]);
  }

  void find_control_flow() {
    for (std::int32_t at = 0; at < std::ssize(method_.instructions); ++at) {
      const JumpFalseCall* jump = jump_at(at);
      if (jump == nullptr) continue;
      const std::int32_t skip = jump->destination - 1;
      if (skip < at) {
        loops_.push_back({jump->destination, at});
      } else if (skip > at && jump_at(skip) != nullptr && jump_at(skip)->destination > skip) {
        conds_.push_back({at, skip, jump_at(skip)->destination});
      }
    }
  }

  /// The tensors whose bytes a read of `index` may see: after a cond, one for each branch.
  [[nodiscard]] std::vector<ValueIndex> storage_of(ValueIndex index) const {
    const auto named = aliases_.find(index);
    return named != aliases_.end() ? named->second : std::vector{flow_.base_of(index)};
  }

  void add_read(ValueIndex index, std::int32_t at) {
    if (method_.tensor(index) == nullptr) return;
    for (const ValueIndex storage : storage_of(index)) events_[storage].push_back({at, false});
  }

  void add_alias(const Alias& alias) {
    for (const ValueIndex storage : storage_of(alias.of)) {
      if (!std::ranges::contains(aliases_[alias.name], storage)) aliases_[alias.name].push_back(storage);
    }
  }

  void list_events() {
    const auto end = static_cast<std::int32_t>(flow_.access.size());
    for (std::int32_t at = 0; at < end; ++at) {
      const Access& access = flow_.access[at];
      for (const ValueIndex index : access.reads) add_read(index, at);
      for (const ValueIndex index : access.writes) {
        if (writes_whole(access, index)) events_[flow_.base_of(index)].push_back({at, true});
      }
      if (access.alias) add_alias(*access.alias);
    }
    for (const ValueIndex output : method_.outputs) add_read(output, end);
  }

  /// Whether no run executes both, where `earlier` is the lower index.
  [[nodiscard]] bool are_exclusive(std::int32_t earlier, std::int32_t later) const {
    return std::ranges::any_of(conds_, [&](const Branches& cond) {
      return cond.test < earlier && earlier <= cond.skip && cond.skip < later && later < cond.end;
    });
  }

  /// The first read that expects to find, after instruction `at`, what `victim` held before it.
  [[nodiscard]] std::optional<std::int32_t> next_read(ValueIndex victim, std::int32_t written, std::int32_t at) const {
    const std::vector<Event>& events = events_[victim];
    for (auto event = std::ranges::upper_bound(events, at, {}, &Event::at); event != events.end(); ++event) {
      if (are_exclusive(at, event->at)) continue;
      return event->is_write ? std::nullopt : std::optional(event->at);
    }
    for (const Loop& loop : loops_) {
      if (written >= loop.first || at < loop.first || at > loop.last) continue;
      const auto event = std::ranges::lower_bound(events, loop.first, {}, &Event::at);
      if (event != events.end() && !event->is_write) return event->at;
    }
    return std::nullopt;
  }

  void write(ValueIndex index, std::int32_t at) {
    const TensorValue* tensor = method_.tensor(index);
    if (tensor == nullptr || !tensor->allocation || tensor->bytes() == 0) return;
    const Allocation start = *tensor->allocation;
    const Allocation end{start.arena, start.offset + tensor->bytes()};
    largest_ = std::max(largest_, tensor->bytes());

    auto other = residents_.lower_bound({start.arena, start.offset - std::min(start.offset, largest_)});
    while (other != residents_.end() && other->first < end) {
      const Resident& resident = other->second;
      const bool overlaps = resident.end > start.offset && !are_exclusive(resident.written, at);
      if (overlaps && resident.value != index) {
        const auto read = next_read(resident.value, resident.written, at);
        if (read) clobbers_.push_back({resident.value, index, at, *read});
      }
      const bool is_dead =
          loops_.empty() && (events_[resident.value].empty() || events_[resident.value].back().at <= at);
      other = overlaps || is_dead ? residents_.erase(other) : std::next(other);
    }
    residents_.emplace(start, Resident{index, end.offset, at});
  }

  /// A tensor whose bytes are as it wrote them.
  struct Resident {
    ValueIndex value = no_value;
    std::uint64_t end = 0;
    std::int32_t written = 0;
  };

  const Method& method_;
  const Dataflow& flow_;
  std::vector<Branches> conds_;
  std::vector<Loop> loops_;
  std::vector<std::vector<Event>> events_;
  std::unordered_map<ValueIndex, std::vector<ValueIndex>> aliases_;
  std::multimap<Allocation, Resident> residents_;
  std::uint64_t largest_ = 0;
  std::vector<Clobber> clobbers_;
};

}  // namespace

std::vector<Clobber> find_clobbers(const Method& method, const Dataflow& flow) {
  return ClobberSearch(method, flow).run();
}

}  // namespace dimscope
