#include "model/base/io/path.h"

#include <algorithm>
#include <optional>
#include <span>

#include "model/base/io/path_rules.h"

namespace loupe {
namespace {

/// Gives the names below a root one by one. Paths are keys of maps, so comparing them must not allocate.
class NameWalk {
public:
  explicit NameWalk(const Path& path) : rest_(std::string_view(path.string()).substr(path.root().size())) {
    skipSlashes();
    hasEnded_ = rest_.empty();
  }

  std::optional<std::string_view> next() {
    if (hasEnded_) return std::nullopt;
    const std::string_view name = rest_.substr(0, rest_.find('/'));
    hasEnded_ = name.size() == rest_.size();
    rest_.remove_prefix(name.size());
    skipSlashes();
    return name;
  }

private:
  void skipSlashes() { rest_.remove_prefix(std::min(rest_.find_first_not_of('/'), rest_.size())); }

  std::string_view rest_;
  bool hasEnded_ = false;
};

Path pathOfNames(Path start, std::span<const std::string_view> names) {
  for (const std::string_view name : names) start = start / name;
  return start.empty() ? "." : start;
}

}  // namespace

Path::Path(std::string text) : text_(withSlashes(std::move(text))) {}

std::string_view Path::root() const {
  return std::string_view(text_).substr(0, lengthOfRoot(text_));
}

std::vector<std::string_view> Path::parts() const {
  std::vector<std::string_view> parts;
  if (hasRoot()) parts.push_back(root());
  NameWalk walk(*this);
  while (const auto name = walk.next()) parts.push_back(*name);
  return parts;
}

bool Path::hasPart(std::string_view name) const {
  return std::ranges::count(parts(), name) > 0;
}

std::string_view Path::lastName() const {
  const std::string_view names = std::string_view(text_).substr(root().size());
  return names.substr(names.rfind('/') + 1);
}

Path Path::parent() const {
  const size_t rootLength = root().size();
  size_t end = text_.size() - lastName().size();
  while (end > rootLength && text_[end - 1] == '/') --end;
  return text_.substr(0, end);
}

Path Path::stem() const {
  return withoutExtension().filename();
}

Path Path::extension() const {
  const std::string_view name = lastName();
  const size_t dot = name.rfind('.');
  return dot == 0 || dot == std::string_view::npos || name == ".." ? Path() : Path(name.substr(dot));
}

Path Path::withoutExtension() const {
  return text_.substr(0, text_.size() - extension().text_.size());
}

Path Path::tidied() const {
  if (empty()) return {};
  std::vector<std::string_view> names;
  bool namesFolder = false;
  NameWalk walk(*this);
  while (const auto name = walk.next()) {
    const bool climbs = *name == "..";
    namesFolder = climbs || name->empty() || *name == ".";
    if (climbs && !names.empty() && names.back() != "..")
      names.pop_back();
    else if (climbs ? !hasRoot() : !namesFolder)
      names.push_back(*name);
  }
  if (namesFolder && !names.empty() && names.back() != "..") names.emplace_back();
  return pathOfNames(root(), names);
}

Path Path::relativeTo(const Path& folder) const {
  if (root() != folder.root()) return {};
  const std::vector<std::string_view> own = parts();
  const std::vector<std::string_view> others = folder.parts();
  const auto [ownRest, othersRest] = std::ranges::mismatch(own, others);
  int depth = 0;
  for (const std::string_view name : std::span(othersRest, others.end()))
    if (name == "..")
      --depth;
    else if (!name.empty() && name != ".")
      ++depth;
  if (depth < 0) return {};
  std::vector<std::string_view> names(depth, "..");
  names.insert(names.end(), ownRest, own.end());
  return pathOfNames({}, names);
}

Path operator/(const Path& folder, const Path& below) {
  if (folder.empty() || below.hasRoot()) return below;
  return folder.text_.ends_with('/') ? folder.text_ + below.text_ : folder.text_ + '/' + below.text_;
}

std::strong_ordering operator<=>(const Path& a, const Path& b) {
  if (const auto order = a.root() <=> b.root(); std::is_neq(order)) return order;
  NameWalk walkOfA(a);
  NameWalk walkOfB(b);
  while (true) {
    const auto name = walkOfA.next();
    const auto order = name <=> walkOfB.next();
    if (std::is_neq(order) || !name) return order;
  }
}

bool staysInFolder(std::string_view name) {
  const Path path(name);
  return !name.empty() && !path.hasRoot() && !path.hasPart("..") &&
         std::ranges::all_of(path.parts(), isOrdinaryName);
}

}  // namespace loupe
