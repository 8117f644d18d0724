#include "model/formats/zip.hpp"

#include <miniz/miniz.h>

#include "model/base/error.hpp"
#include "model/base/limits.hpp"

namespace dimscope {

struct ZipReader::Archive : mz_zip_archive {
  Archive() : mz_zip_archive{} {}
  ~Archive() { mz_zip_end(this); }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  void require(mz_bool succeeded) {
    if (succeeded == MZ_FALSE) {
      fail("the zip archive is damaged: {}", mz_zip_get_error_string(mz_zip_get_last_error(this)));
    }
  }

  mz_zip_archive_file_stat entry(unsigned index) {
    mz_zip_archive_file_stat status;
    require(mz_zip_reader_file_stat(this, index, &status));
    return status;
  }

  std::uint64_t expanded_bytes = 0;
};

namespace {

/// A stored entry's bytes follow its local header, which ends in a name and an extra field.
Bytes stored_bytes(const Bytes& archive, const mz_zip_archive_file_stat& entry) {
  const Bytes local = archive.from(entry.m_local_header_ofs);
  return local.slice(30U + local.read<std::uint16_t>(26) + local.read<std::uint16_t>(28), entry.m_uncomp_size);
}

}  // namespace

ZipReader::ZipReader(Bytes archive) : bytes_(std::move(archive)), archive_(std::make_unique<Archive>()) {
  archive_->require(mz_zip_reader_init_mem(archive_.get(), bytes_.data(), bytes_.size(), 0));
  for (unsigned i = 0; i < mz_zip_reader_get_num_files(archive_.get()); ++i) {
    indices_[archive_->entry(i).m_filename] = i;
  }
}

ZipReader::~ZipReader() = default;

std::vector<std::string> ZipReader::names() const {
  std::vector<std::string> names;
  for (const auto& [name, index] : indices_) names.push_back(name);
  return names;
}

Bytes ZipReader::read(const std::string& name) const {
  if (!contains(name)) fail("the archive has no entry {}", name);
  return within("entry", name, [&] {
    const mz_zip_archive_file_stat entry = archive_->entry(indices_.at(name));
    if (entry.m_method == 0 && entry.m_is_encrypted == MZ_FALSE) return stored_bytes(bytes_, entry);
    limits::zip_entry_bytes.enforce(entry.m_uncomp_size);
    archive_->expanded_bytes += entry.m_uncomp_size;
    limits::zip_expansion(bytes_.size()).enforce(archive_->expanded_bytes);
    std::vector<std::byte> contents(entry.m_uncomp_size);
    archive_->require(
        mz_zip_reader_extract_to_mem(archive_.get(), entry.m_file_index, contents.data(), contents.size(), 0));
    return Bytes(std::move(contents));
  });
}

bool is_zip(const Bytes& bytes) { return bytes.has_at(0, "PK\x03\x04") || bytes.has_at(0, "PK\x05\x06"); }

std::string write_zip(const std::map<std::string, std::string>& entries) {
  std::string written;
  mz_zip_archive zip{};
  zip.m_pIO_opaque = &written;
  zip.m_pWrite = [](void* opaque, mz_uint64 offset, const void* data, std::size_t size) {
    static_cast<std::string*>(opaque)->replace(offset, size, static_cast<const char*>(data), size);
    return size;
  };
  bool succeeded = mz_zip_writer_init(&zip, 0) != MZ_FALSE;
  for (const auto& [name, contents] : entries) {
    succeeded &=
        mz_zip_writer_add_mem(&zip, name.c_str(), contents.data(), contents.size(), MZ_NO_COMPRESSION) != MZ_FALSE;
  }
  succeeded &= mz_zip_writer_finalize_archive(&zip) != MZ_FALSE;
  mz_zip_writer_end(&zip);
  if (!succeeded) fail("cannot build a zip archive");
  return written;
}

}  // namespace dimscope
