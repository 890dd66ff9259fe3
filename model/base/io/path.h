#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace loupe {

/// A path here or on a server, in UTF-8 and with slashes on every system. Nothing in it touches the disk.
///
/// It behaves as std::filesystem::path does on Linux. On Windows that one joins the parts of a URL with
/// backslashes and throws on a name that is not UTF-8, and MinGW's knows neither shares nor long paths.
class Path {
public:
  Path() = default;
  Path(std::string text);
  Path(std::string_view text) : Path(std::string(text)) {}
  Path(const char* text) : Path(std::string(text)) {}

  const std::string& string() const& { return text_; }
  std::string string() && { return std::move(text_); }
  bool empty() const { return text_.empty(); }

  /// Such as "/", "C:/" or "//server/share/". Empty if it starts from the current folder.
  std::string_view root() const;
  bool hasRoot() const { return !root().empty(); }
  /// Whether it names anything below its root.
  bool isBelowRoot() const { return root().size() < text_.size(); }
  /// Its root, its names, and an empty one if it ends in a slash.
  std::vector<std::string_view> parts() const;
  bool hasPart(std::string_view name) const;

  /// A root is its own parent.
  Path parent() const;
  bool hasParent() const { return !parent().empty(); }
  /// Empty if it ends in a slash.
  Path filename() const { return lastName(); }
  bool hasFilename() const { return !lastName().empty(); }
  Path stem() const;
  /// With its dot.
  Path extension() const;
  bool hasExtension() const { return !extension().empty(); }
  Path withoutExtension() const;

  /// With "." and ".." worked out by their text alone, which after a link may lead elsewhere.
  Path tidied() const;
  /// Empty if there is no way from there, as from another drive.
  Path relativeTo(const Path& folder) const;

  /// One that has a root stands for itself.
  friend Path operator/(const Path& folder, const Path& below);
  friend std::strong_ordering operator<=>(const Path& a, const Path& b);
  friend bool operator==(const Path& a, const Path& b) { return std::is_eq(a <=> b); }

private:
  std::string_view lastName() const;

  std::string text_;
};

/// Whether a name that a file or a server gives can only mean a file in or below the folder that it is joined
/// to. Links are not looked at.
bool staysInFolder(std::string_view name);

}  // namespace loupe
