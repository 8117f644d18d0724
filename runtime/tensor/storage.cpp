#include "runtime/tensor/storage.hpp"

#include <map>
#include <mutex>
#include <new>

#include "runtime/work/budget.hpp"
#include "runtime/work/cancellation.hpp"

namespace dimscope {
namespace {

constexpr std::align_val_t alignment{64};
constexpr std::uint64_t smallest_reused = 64 << 10;
#ifdef __SANITIZE_ADDRESS__
constexpr std::uint64_t most_spare_bytes = 0;  // Reuse would hide overruns.
#else
constexpr std::uint64_t most_spare_bytes = 128 << 20;
#endif

struct Block {
  std::byte* data = nullptr;
  std::uint64_t size = 0;
};

class Blocks {
 public:
  Block take(std::uint64_t size) {
    const Block spare = size >= smallest_reused ? take_spare(size) : Block{};
    return spare.data != nullptr ? spare : Block{static_cast<std::byte*>(::operator new(size, alignment)), size};
  }

  void give_back(Block block) {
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

  bool keep_spare(Block block) {
    const std::scoped_lock lock(mutex_);
    if (spare_bytes_ + block.size > most_spare_bytes) return false;
    spare_bytes_ += block.size;
    // Before its equals, so that the block most likely to be cached is taken first.
    spares_.emplace_hint(spares_.lower_bound(block.size), block.size, block.data);
    return true;
  }

  std::mutex mutex_;
  std::multimap<std::uint64_t, std::byte*> spares_;
  std::uint64_t spare_bytes_ = 0;
};

Blocks& blocks() {
  static auto* const all = new Blocks;  // Never destroyed: a tensor may outlive any other static.
  return *all;
}

struct ClaimedBlock {
  explicit ClaimedBlock(std::uint64_t size) : claim(size), block(blocks().take(size)) {}
  ClaimedBlock(const ClaimedBlock&) = delete;
  ClaimedBlock& operator=(const ClaimedBlock&) = delete;
  ~ClaimedBlock() { blocks().give_back(block); }

  MemoryClaim claim;
  Block block;
};

}  // namespace

std::shared_ptr<std::byte> allocate_storage(std::uint64_t size) {
  spend(static_cast<std::int64_t>(size));  // Whoever asks is about to fill it.
  const auto storage = std::make_shared<ClaimedBlock>(size);
  return {storage, storage->block.data};
}

}  // namespace dimscope
