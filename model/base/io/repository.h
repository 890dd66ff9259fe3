#pragma once

#include <vector>

#include "model/base/io/file.h"

namespace loupe {

/// The start of a file tells its format within this many bytes.
inline constexpr int64_t kTellingBytes = 4096 + 8;

class SourceFile : public ByteSource {
public:
  virtual const std::string& path() const = 0;
  /// The whole file for parsers, which fetch from it what they read. Enough to tell its format is always
  /// there.
  virtual const Buffer& header() const = 0;
  Bytes bytes() const { return header().bytes(); }

  /// Gives back the memory that parsing took.
  virtual void releaseHeader() {}
};

using SourceFilePtr = std::shared_ptr<const SourceFile>;

/// Where a model's files are kept. Formats and side files reach them through this alone. Any thread may use
/// it.
class Repository {
public:
  virtual ~Repository() = default;

  /// In natural order, without hidden entries. Empty if there is no such folder.
  virtual std::vector<Path> list(const Path& folder) const = 0;
  /// Throws an Error with the reason if it cannot.
  virtual std::shared_ptr<SourceFile> open(const Path& path) const = 0;
  /// Nothing if there is no such file or folder.
  virtual std::optional<FileStamp> stamp(const Path& path) const = 0;

  /// The file that another one names, as an index names its shards.
  virtual Path beside(const Path& file, std::string_view name) const { return file.parent() / name; }
  /// The last part of its path, without the query of a URL.
  virtual std::string nameOf(const Path& file) const { return file.filename().string(); }
  /// Where it leads, with every link followed.
  virtual Path resolved(const Path& path) const { return path; }

  /// Whether each file there costs a request, so that it pays to open many at once.
  virtual bool isRemote() const { return false; }
  /// Otherwise `list` gives nothing, and only asking for a file tells whether it is there.
  virtual bool listsFolders() const { return true; }
  /// Why its list of the files there may be out of date or incomplete. Empty if it is neither.
  virtual std::string caveatOn(const Path& /*path*/) const { return {}; }

  bool isFolder(const Path& path) const { return stamp(path).value_or(FileStamp()).isFolder; }
};

/// This machine's files. An open one is a mapping and holds no descriptor, so any number can be open.
const Repository& localFiles(Io headerIo = Io::Mapped);

}  // namespace loupe
