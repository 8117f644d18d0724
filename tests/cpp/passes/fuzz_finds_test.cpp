#include <doctest/doctest.h>

#include "model/base/platform.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

TEST_CASE("no input kept for a fuzz target crashes or hangs it") {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture("fuzz"))) {
    if (!entry.is_regular_file()) continue;
    CAPTURE(entry.path());
    // A copy on the heap, where AddressSanitizer sees a read past the end.
    CHECK_NOTHROW(fuzz(entry.path().parent_path().filename().string(), Bytes::copy_of(map_file(entry).view())));
  }
}

}  // namespace
}  // namespace dimscope
