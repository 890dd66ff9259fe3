#include "model/meaning/open/unlisted_side_files.h"

#include "model/base/text/text.h"
#include "model/meaning/side_files/side_file_names.h"
#include "model/reading/formats/format.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

/// Some servers answer every address, with their start page or with the one file that a link is for.
bool servesSideFileAt(const Repository& repository, const Path& path) {
  if (!repository.stamp(path)) return false;
  const SourceFilePtr file = repository.open(path);
  return !isWebPage(file->bytes()) && !detectFormat(file->bytes());
}

}  // namespace

void findUnlistedSideFiles(Checkpoint& stored, const Repository& repository, FileWatch& watch,
                           const Work& work) {
  constexpr int kRequestsAtOnce = 16;
  struct Search {
    bool isThere = false;
    std::string failure;
  };
  const std::vector<std::string> names = usualSideFileNames();
  std::vector<Search> searches(names.size());
  parallelFor(std::ssize(names), {work.stop, kRequestsAtOnce}, [&](int /*worker*/, int64_t item) {
    try {
      searches[item].isThere = servesSideFileAt(repository, repository.beside(stored.path, names[item]));
    } catch (const NetworkFailure& failure) {
      searches[item].failure = failure.what();
    }
  });

  std::map<std::string, std::vector<std::string>> namesByFailure;
  for (size_t item = 0; item < names.size(); ++item) {
    if (searches[item].isThere) watch.add(repository.beside(stored.path, names[item]));
    if (!searches[item].failure.empty()) namesByFailure[searches[item].failure].push_back(names[item]);
  }
  for (const auto& [failure, those] : namesByFailure)
    stored.findings.push_back(
        {codes::kServerFailed, fmt::format("{} could not be looked for: {}", listed(those, 3), failure)});
}

}  // namespace loupe
