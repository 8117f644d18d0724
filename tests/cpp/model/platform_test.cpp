#include "model/platform.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "model/text.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

TEST_CASE("a mapped file that is cut short reads as zeros, and we know that it did") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "model.pte";
  write_file_atomically(path, std::string(1 << 20, 'x'));
  const Bytes mapped = map_file(path);
  CHECK(lost_page_count() == 0);

  std::filesystem::resize_file(path, 10);
  CHECK(std::ranges::count(mapped.text(), 'x') == 10);
  CHECK(lost_page_count() > 0);
}

TEST_CASE("printable spells out what could drive a terminal, and nothing else") {
  CHECK(printable("caf\u00e9 \u524d \"a\" C:\\new\\\\x") == "caf\u00e9 \u524d \"a\" C:\\new\\\\x");
  CHECK(printable("\x1b[2J\n\xff") == R"(\x1b[2J\n\xff)");
  CHECK(printable("a\u009bb") == R"(a\x9bb)");
}

}  // namespace
}  // namespace dimscope
