#include "model/side_files/side_files.h"

#include <re2/re2.h>
#include <simdjson.h>

#include "model/io/repository.h"
#include "model/json/json_document.h"
#include "model/tensor/error.h"
#include "model/tensor/limits.h"
#include "model/tensor/text.h"

namespace loupe {
namespace {

namespace fs = std::filesystem;
using simdjson::SUCCESS;

MetadataValue plainValueOf(simdjson::dom::element element) {
  if (int64_t whole = 0; element.get(whole) == SUCCESS) return Scalar(whole);
  if (double real = 0; element.get(real) == SUCCESS) return Scalar(real);
  if (bool flag = false; element.get(flag) == SUCCESS) return flag;
  if (std::string_view text; element.get(text) == SUCCESS) return std::string(text);
  return element.is_null() ? MetadataValue() : simdjson::minify(element);
}

void addSettings(simdjson::dom::object object, const std::string& prefix, Settings& settings) {
  for (const auto [key, value] : object) {
    const std::string name = fmt::format("{}{}", prefix, key.substr(0, kLongestSettingName));
    simdjson::dom::object inner;
    simdjson::dom::array list;
    if (prefix.empty() && value.get(inner) == SUCCESS) {
      addSettings(inner, name + ".", settings);
    } else if (value.get(list) == SUCCESS) {
      std::vector<MetadataValue> items;
      for (const simdjson::dom::element item : list) {
        items.push_back(plainValueOf(item));
        limits::kMetadataKeys.enforce(items.size());
      }
      settings[name] = makeMetadataArray(std::move(items));
    } else {
      settings[name] = plainValueOf(value);
    }
    limits::kMetadataKeys.enforce(settings.size());
  }
}

}  // namespace

SideFiles::SideFiles(const Checkpoint& checkpoint, std::vector<Finding>& findings) : findings_(findings) {
  if (checkpoint.format == "gguf") return;
  std::error_code error;
  const fs::path folder = fs::is_directory(checkpoint.path, error) ? fs::path(checkpoint.path)
                                                                   : fs::path(checkpoint.path).parent_path();
  for (fs::directory_iterator entry(folder / ".", error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    const std::string lower = lowerCase(name);
    if ((lower.ends_with(".json") || lower.ends_with(".txt") || lower.ends_with(".jinja")) &&
        (name == lower || !paths_.contains(lower)))
      paths_[lower] = entry->path();
  }
}

bool SideFiles::read(const std::string& name, const std::function<void(std::string_view)>& parse) const {
  const auto path = paths_.find(name);
  if (path == paths_.end()) return false;
  SourceFilePtr opened;
  try {
    const SourceFile& file = *(opened = localFiles().open(path->second));
    limits::kHeaderBytes.enforce(file.size());
    parse(withoutByteOrderMark(asText(file.bytes())));
    file.verifyUnchanged();
    return true;
  } catch (const Error& error) {
    findings_.push_back(
        {codes::kBadSideFile, fmt::format("nothing was checked against {}: {}", name, error.what())});
    return false;
  }
}

Settings SideFiles::settings(const std::string& name) const {
  Settings settings;
  const bool wasRead = read(name, [&](std::string_view text) {
    // Python writes these words into configs, though JSON does not have them.
    static const re2::RE2 kNotFinite(R"(([:,\[]\s*)(?:-?Infinity|NaN)\b)", re2::RE2::Latin1);
    std::string json(text);
    re2::RE2::GlobalReplace(&json, kNotFinite, R"(\1null)");
    simdjson::dom::parser parser;
    simdjson::dom::object root;
    if (parseJson(parser, json, "it").get(root) != SUCCESS) throw Error("it is not a JSON object");
    addSettings(root, "", settings);
  });
  return wasRead ? settings : Settings();
}

}  // namespace loupe
