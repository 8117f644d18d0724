#include "runtime/storage.hpp"

#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>
#include <new>

#include "model/error.hpp"

namespace dimscope {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::uint64_t smallest_reused = 64 << 10;
[[maybe_unused]] constexpr std::uint64_t most_spare_bytes = 128 << 20;

struct Block {
  std::byte* data = nullptr;
  std::uint64_t size = 0;
};

std::uint64_t half_of_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)) / 2;
}

class Blocks {
 public:
  Block take(std::uint64_t size) {
    if (size > limit_ || live_bytes_ + size > limit_) {
      fail(
          "the run needs a tensor of {} beside {} in use, which is over its limit of {}, half of this machine's memory",
          format_bytes(size), format_bytes(live_bytes_), format_bytes(limit_));
    }
    Block block = size >= smallest_reused ? take_spare(size) : Block{};
    if (block.data == nullptr) block = {static_cast<std::byte*>(::operator new(size, alignment)), size};
    live_bytes_ += block.size;
    return block;
  }

  void give_back(Block block) {
    live_bytes_ -= block.size;
    if (block.size < smallest_reused || !keep_spare(block)) ::operator delete(block.data, alignment);
  }

 private:
  Block take_spare(std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    const auto spare = spares_.lower_bound(size);
    if (spare == spares_.end() || spare->first > 4 * size) return {};
    const Block block{spare->second, spare->first};
    spare_bytes_ -= block.size;
    spares_.erase(spare);
    return block;
  }

  bool keep_spare([[maybe_unused]] Block block) {
#ifdef __SANITIZE_ADDRESS__
    return false;  // Reuse would hide overruns.
#else
    const std::scoped_lock lock(mutex_);
    if (spare_bytes_ + block.size > most_spare_bytes) return false;
    spare_bytes_ += block.size;
    // Before its equals, so that the block most likely to be cached is taken first.
    spares_.emplace_hint(spares_.lower_bound(block.size), block.size, block.data);
    return true;
#endif
  }

  const std::uint64_t limit_ = half_of_memory();
  std::atomic<std::uint64_t> live_bytes_ = 0;
  std::mutex mutex_;
  std::multimap<std::uint64_t, std::byte*> spares_;
  std::uint64_t spare_bytes_ = 0;
};

}  // namespace

std::shared_ptr<std::byte> allocate_storage(std::uint64_t size) {
  static auto* const blocks = new Blocks;  // Never destroyed: a tensor may outlive any other static.
  const Block block = blocks->take(size);
  return {block.data, [block](std::byte*) { blocks->give_back(block); }};
}

}  // namespace dimscope
