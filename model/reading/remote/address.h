#pragma once

#include <optional>
#include <string>

namespace loupe {

/// Whether it starts with hf://, http:// or https://. Nothing here uses the network.
bool isAddress(std::string_view location);

bool hasExtensionOfWeights(std::string_view path);

/// A file or folder in a repository of the Hub.
struct HubAddress {
  /// "org/name", after "datasets/" or "spaces/" if it is no model's.
  std::string repository;
  std::string revision = "main";
  std::string path;
  /// In place of a path, it names the GGUF of one quantisation, such as Q8_0.
  std::string tag;

  /// From hf:// or a page of the Hub. Nothing for any other location. Throws an Error if it names no
  /// repository.
  static std::optional<HubAddress> from(std::string_view location);
  /// With hf://, and with no slash in the revision, so that its folders are those of a path.
  std::string text() const;
};

/// Puts https:// before "hf.co/…" and "huggingface.co/…", unless there is such a file on this machine.
std::string withSchemeOfHub(const std::string& location);

/// One form for all the addresses of one thing. Any other location stays as it is. Throws an Error for an
/// address that cannot be used.
std::string normalLocation(const std::string& location);

/// What names the file. A path on this machine stays as it is.
std::string_view withoutQuery(std::string_view location);
/// "https://host:port", in lower case and without a usual port. Empty if it is no http(s) URL.
std::string originOf(std::string_view url);

}  // namespace loupe
