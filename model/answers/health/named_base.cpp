#include "model/answers/health/named_base.h"

#include "model/base/text/text.h"
#include "model/reading/decode/stored_tensor.h"
#include "model/reading/remote/hub_listing.h"

namespace loupe {
namespace {

/// A relative path was relative to wherever the trainer ran, which is mostly a folder above its output.
std::optional<Path> folderNamed(const Path& name, const Model& adapter) {
  constexpr int kMostLevels = 4;
  if (adapter.repository().isRemote()) return std::nullopt;
  Path folder = Path(adapter.stored()->path).parent();
  for (int level = 0; level < kMostLevels; ++level) {
    Path candidate = (folder / name).tidied();
    if (localFiles().stamp(candidate / "config.json")) return candidate;
    folder = folder / "..";
  }
  return std::nullopt;
}

}  // namespace

std::string NamedBase::text() const {
  return path.empty() || path == name ? name : fmt::format("{}, which is at {}", name, printable(path));
}

bool NamedBase::is(const Model& model) const {
  const Path config = model.repository().beside(model.stored()->path, "config.json");
  return !path.empty() &&
         model.repository().resolved(config.parent() / ".") == localFiles().resolved(Path(path) / ".");
}

std::optional<NamedBase> namedBaseOf(const Model& adapter) {
  const JsonTree& config = adapter.sideFiles().settings("adapter_config.json");
  const std::string name(config["base_model_name_or_path"].text());
  if (name.empty()) return std::nullopt;
  std::optional<Path> folder;
  // A name that is neither a path nor a repository's is just not found.
  errorIn([&] {
    folder = folderNamed(name, adapter);
    const std::string_view revision = config["revision"].text();
    if (!folder) folder = downloadedSnapshotOf({name, revision.empty() ? "main" : std::string(revision)});
  });
  return NamedBase{printable(name, 200), folder.value_or(Path()).string()};
}

}  // namespace loupe
