#include "model/base/platform.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "model/base/text.hpp"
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

TEST_CASE("a file that is overwritten keeps its mode") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "private.pte";
  write_file_atomically(path, "old");
  permissions(path, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  write_file_atomically(path, "new");
  CHECK(status(path).permissions() == (std::filesystem::perms::owner_read | std::filesystem::perms::owner_write));
}

TEST_CASE("a container's memory is the tightest limit of its control groups") {
  const struct {
    std::string groups;
    std::map<std::string, std::string> files;
    std::uint64_t expected;
  } cases[] = {
      {"0::/\n", {{"memory.max", "4096\n"}}, 4096},
      {"0::/\n", {{"memory.max", "max\n"}}, UINT64_MAX},
      {"0::/jobs/7\n", {{"jobs/memory.max", "2048\n"}, {"jobs/7/memory.max", "max\n"}}, 2048},
      {"3:cpu:/a\n2:memory:/docker/a\n", {{"memory/memory.limit_in_bytes", "1024\n"}}, 1024},
  };
  for (const auto& [groups, files, expected] : cases) {
    const ScratchFolder root;
    const auto put = [&](const std::string& name, const std::string& text) {
      create_directories((root.path() / name).parent_path());
      write_file_atomically(root.path() / name, text);
    };
    put("proc/self/cgroup", groups);
    for (const auto& [name, text] : files) put("sys/fs/cgroup/" + name, text);
    CHECK(container_memory(root.path()) == expected);
  }
}

TEST_CASE("printable spells out what could drive a terminal, and nothing else") {
  CHECK(printable("caf\u00e9 \u524d \"a\" C:\\new\\\\x") == "caf\u00e9 \u524d \"a\" C:\\new\\\\x");
  CHECK(printable("\x1b[2J\n\xff") == R"(\x1b[2J\n\xff)");
  CHECK(printable("a\u009bb") == R"(a\x9bb)");
}

}  // namespace
}  // namespace dimscope
