#include <ostream>

#include "app/cli/command.h"
#include "model/base/json/json_writer.h"
#include "model/base/text/text.h"
#include "model/reading/remote/range_cache.h"
#include "model/reading/remote/settings.h"

namespace loupe::cli {
namespace {

int runCache(Invocation& invocation) {
  const bool clears = invocation.arguments().has("clear");
  const int64_t freed = clears ? trimRangeCache(0) : 0;
  const std::string folder = rangeCacheFolder().value_or(Path()).string();
  const int64_t limit = networkTuning().cacheBytes;
  if (invocation.wantsJson()) {
    JsonWriter json(invocation.out());
    json.document([&] {
      json.field("folder", folder);
      json.field("bytes", rangeCacheBytes());
      json.field("limit", limit);
      json.field("freed", freed);
    });
    return 0;
  }
  if (clears) invocation.out() << "Freed " << humanBytes(freed) << '\n';
  invocation.out() << fmt::format("{} holds {}, of at most {}\n", printable(folder),
                                  humanBytes(rangeCacheBytes()), humanBytes(limit));
  return 0;
}

}  // namespace

Command cacheCommand() {
  return {"cache",
          "",
          "Show or clear what was fetched from addresses",
          {{"clear", "", "remove all of it"}},
          runCache};
}

}  // namespace loupe::cli
