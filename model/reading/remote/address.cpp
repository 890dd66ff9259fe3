#include "model/reading/remote/address.h"

#include <re2/re2.h>
#include <algorithm>

#include "model/base/io/repository.h"
#include "model/base/tensor/error.h"
#include "model/base/text/quoting.h"
#include "model/base/text/text.h"
#include "model/reading/remote/settings.h"

namespace loupe {
namespace {

HubAddress hubAddressOf(const std::string& kind, const std::string& name, const std::string& tag,
                        const std::string& revision, std::string path) {
  while (path.ends_with('/')) path.pop_back();
  if (!tag.empty() && !path.empty()) throw Error("it has both a tag and a file; give one of them");
  // Ollama's default tag names no quantisation.
  return {(kind == "models/" ? "" : kind) + name, revision.empty() ? "main" : percentDecoded(revision),
          std::move(path), tag == "latest" ? "" : tag};
}

/// What follows the Hub's own address. Nothing for a URL of any other server.
std::optional<std::string_view> placeOnHub(std::string_view url) {
  const std::string origin = originOf(url);
  const std::string endpoint = hubEndpoint();
  if (url.starts_with(endpoint + '/')) return url.substr(endpoint.size());
  if (!isAmong(origin, "https://huggingface.co https://www.huggingface.co https://hf.co"))
    return std::nullopt;
  return url.substr(std::min(url.find('/', url.find("//") + 2), url.size()));
}

}  // namespace

bool isAddress(std::string_view location) {
  const std::string start = lowerCase(location.substr(0, 8));
  return start.starts_with("hf://") || start.starts_with("http://") || start.starts_with("https://");
}

bool hasExtensionOfWeights(std::string_view path) {
  return isAmong(Path(path).extension().string(),
                 ".gguf .safetensors .sft .pt .pth .ckpt .bin .npy .npz .onnx");
}

std::optional<HubAddress> HubAddress::from(std::string_view location) {
  // A pull request's revision has slashes of its own.
  static const re2::RE2 kShort(
      R"((?s)(?i:hf)://(models/|datasets/|spaces/)?(\w[\w.-]*(?:/\w[\w.-]*)?)(?::([\w.-]+))?(?:@(refs/(?:pr|convert)/[^/#]+|[^/#]+))?(?:/(.*)|(#.*))?)",
      re2::RE2::Latin1);
  static const re2::RE2 kPage(
      R"(/(datasets/|spaces/)?(\w[\w.-]*(?:/\w[\w.-]*)??)(?::([\w.-]+))?(?:/(?:blob|resolve|raw|tree)/(refs/(?:pr|convert)/[^/?#]+|[^/?#]+)(?:/([^?#]*))?)?/?(?:[?#].*)?)",
      re2::RE2::Latin1);
  std::string kind, name, tag, revision, path, variant;
  if (lowerCase(location.substr(0, 3)) == "hf:") {
    const bool isWellFormed = re2::RE2::FullMatch({location.data(), location.size()}, kShort, &kind, &name,
                                                  &tag, &revision, &path, &variant);
    // Otherwise a mistyped name would be taken for a file in a repository that is named as its owner.
    const bool lacksName = name.find('/') == std::string::npos && revision.empty() && !path.empty();
    if (!isWellFormed || lacksName)
      throw Error("it names no repository; write hf://ORG/NAME[@REVISION][/FILE], or hf://ORG/NAME:Q8_0");
    return hubAddressOf(kind, name, tag, revision, path + variant);
  }
  const auto place = placeOnHub(location);
  if (!place ||
      !re2::RE2::FullMatch({place->data(), place->size()}, kPage, &kind, &name, &tag, &revision, &path))
    return std::nullopt;
  // A mirror may serve plain files too.
  const bool isNamedAsFile = hasExtensionOfWeights(name) || name.ends_with(".json");
  if (revision.empty() && location.starts_with(hubEndpoint()) && isNamedAsFile) return std::nullopt;
  return hubAddressOf(kind, name, tag, revision, percentDecoded(path));
}

std::string HubAddress::text() const {
  // Without an "@", the first folder would be taken for the name after an organisation.
  const bool hasNoOwner = std::ranges::count(repository, '/') == 0;
  return fmt::format("hf://{}{}{}{}{}", repository, tag.empty() ? "" : ':' + tag,
                     revision == "main" && !hasNoOwner ? "" : '@' + percentEncoded(revision, false),
                     path.empty() ? "" : "/", path);
}

std::string withSchemeOfHub(const std::string& location) {
  const std::string start = lowerCase(location.substr(0, location.find('/') + 1));
  const bool namesHub = isAmong(start, "hf.co/ huggingface.co/ www.huggingface.co/");
  // Ollama keeps its manifests in a folder named hf.co.
  return namesHub && !localFiles().stamp(location) ? "https://" + location : location;
}

std::string normalLocation(const std::string& location) {
  const std::string bare = withSchemeOfHub(std::string(trimmed(location)));
  if (!isAddress(bare)) return location;
  if (const auto address = HubAddress::from(bare)) return address->text();
  if (originOf(bare).empty()) throw Error("it names no server");
  if (containsAny(originOf(bare), "@"))
    throw Error("an address with a password in it is not opened, since it would be remembered");
  std::string url = bare.substr(0, bare.find('#'));
  re2::RE2::GlobalReplace(&url, " ", "%20");
  return url;
}

std::string_view withoutQuery(std::string_view location) {
  return isAddress(location) && !location.starts_with("hf:") ? location.substr(0, location.find('?'))
                                                             : location;
}

std::string originOf(std::string_view url) {
  static const re2::RE2 kOrigin(R"((?is)(https?://[^/?#]+).*)", re2::RE2::Latin1);
  std::string origin;
  if (!re2::RE2::FullMatch({url.data(), url.size()}, kOrigin, &origin)) return {};
  origin = lowerCase(origin);
  const std::string_view usualPort = origin.starts_with("https") ? ":443" : ":80";
  return origin.substr(0, origin.size() - (origin.ends_with(usualPort) ? usualPort.size() : 0));
}

}  // namespace loupe
