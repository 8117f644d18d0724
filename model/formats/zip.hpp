#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/base/bytes.hpp"

namespace dimscope {

/// A zip archive. Stored entries are slices of it, so weights stay mapped.
class ZipReader {
 public:
  explicit ZipReader(Bytes archive);
  ~ZipReader();
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const { return indices_.contains(name); }
  /// Fails, naming the entry, if it is absent, damaged or over a limit.
  [[nodiscard]] Bytes read(const std::string& name) const;

 private:
  struct Archive;
  Bytes bytes_;
  std::unique_ptr<Archive> archive_;
  std::map<std::string, unsigned> indices_;
};

bool is_zip(const Bytes& bytes);

/// An archive of stored entries.
std::string write_zip(const std::map<std::string, std::string>& entries);

}  // namespace dimscope
