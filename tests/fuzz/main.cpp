#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

/// libFuzzer's entry. FUZZ_TARGET chooses the target: see `./dev fuzz`.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("FUZZ_TARGET");
  dimscope::fuzz(target != nullptr ? target : "pte", dimscope::Bytes::copy_of(std::as_bytes(std::span(data, size))));
  return 0;
}
