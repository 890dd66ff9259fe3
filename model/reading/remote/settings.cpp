#include "model/reading/remote/settings.h"

#include <algorithm>

#include "model/base/io/system.h"
#include "model/base/io/user_folders.h"
#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

bool isSwitchedOn(const char* variable) {
  const auto value = environmentValue(variable);
  return value && isAmong(lowerCase(*value), "1 on yes true");
}

std::string storedToken() {
  const auto path = huggingFaceTokenFile();
  if (!path || !localFiles().stamp(*path)) return {};
  try {
    return std::string(
        withoutByteOrderMark(asText(localFiles().open(*path)->viewAll().bytes)).substr(0, 10'000));
  } catch (const Error& error) {
    throw NetworkFailure(
        fmt::format("the token file {} cannot be read: {}", printable(path->string()), error.what()));
  }
}

}  // namespace

std::string hubEndpoint() {
  std::string endpoint = environmentValue("HF_ENDPOINT").value_or("https://huggingface.co");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint;
}

std::string hubToken() {
  if (isSwitchedOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  std::string token;
  for (const char* variable : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"})
    if (token.empty()) token = trimmed(environmentValue(variable).value_or(""));
  if (token.empty()) token = trimmed(storedToken());
  // A token is ASCII, and a line break would start a header of its own.
  std::erase_if(token, [](unsigned char letter) { return letter < ' ' || letter > '~'; });
  return token;
}

bool isHubOffline() {
  return isSwitchedOn("HF_HUB_OFFLINE") ||
         (!environmentValue("HF_HUB_OFFLINE") && isSwitchedOn("TRANSFORMERS_OFFLINE"));
}

std::chrono::milliseconds stallTime() {
  const double seconds =
      parseNumber<double>(environmentValue("HF_HUB_DOWNLOAD_TIMEOUT").value_or("")).value_or(0);
  return std::chrono::milliseconds(seconds > 0 ? static_cast<int64_t>(1000 * std::min(seconds, 1e6))
                                               : 10'000);
}

NetworkTuning& networkTuning() {
  static NetworkTuning tuning;
  return tuning;
}

}  // namespace loupe
