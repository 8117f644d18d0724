#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace dimscope {

std::filesystem::path source_root();

/// A path below tests/fixtures.
inline std::filesystem::path fixture(std::string_view relative) { return source_root() / "tests/fixtures" / relative; }

/// A file of a recorded case, such as "conv_clone.et1.1.0".
inline std::filesystem::path recorded(std::string_view name, std::string_view file = "model.pte") {
  return fixture("models") / name / file;
}

/// A new empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace dimscope
