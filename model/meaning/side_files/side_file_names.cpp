#include "model/meaning/side_files/side_file_names.h"

#include <algorithm>

#include "model/base/tensor/error.h"
#include "model/base/text/text.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {
namespace {

struct NamesOfPurpose {
  Purpose purpose;
  std::string_view names;
};

constexpr auto kNamesByPurpose = std::to_array<NamesOfPurpose>({
    {Purpose::Settings,
     "config.json generation_config.json quantize_config.json quantization_config.json quant_config.json "
     "hf_quant_config.json modules.json sentence_bert_config.json config_sentence_transformers.json "
     "params.json"},
    {Purpose::Tokenizer,
     "tokenizer.json tokenizer_config.json vocab.json vocab.txt merges.txt added_tokens.json "
     "special_tokens_map.json tokenizer.model spiece.model sentencepiece.bpe.model tekken.json "
     "spm.model source.spm target.spm bpe.codes normalizer.json chat_template.jinja chat_template.json"},
    {Purpose::Processor, "preprocessor_config.json processor_config.json video_preprocessor_config.json"},
    {Purpose::Adapter, "adapter_config.json"},
    {Purpose::Pipeline, "model_index.json modular_model_index.json"},
});

bool isPaper(const std::string& name) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"readme", "license", "licence", "notice", "copying"});
  return name.ends_with(".md") ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

Purpose purposeOf(const Path& name) {
  const std::string lower = lowerCase(name.string());
  if (Path(lower).parent() == kFurtherTemplatesFolder && lower.ends_with(".jinja")) return Purpose::Tokenizer;
  // Mistral puts a version after the extension.
  if (lower.starts_with("tokenizer.model.v")) return Purpose::Tokenizer;
  if (Path(lower) == Path(kCustomGenerateFolder) / "generate.py") return Purpose::Settings;
  for (const auto& [purpose, names] : kNamesByPurpose)
    if (isAmong(lower, names)) return purpose;
  return isPaper(lower) ? Purpose::Paper : Purpose::Other;
}

std::vector<std::string> usualSideFileNames() {
  std::vector<std::string> all;
  for (const auto& [purpose, names] : kNamesByPurpose)
    if (purpose != Purpose::Pipeline)
      for (const std::string_view name : split(names, ' ')) all.emplace_back(name);
  return all;
}

std::set<std::string> moduleFoldersIn(const Repository& repository, const Path& listing) {
  JsonTree modules;
  try {
    modules = JsonTree::parseList(textOfFile(repository, listing), "it");
  } catch (const Error&) {
    return {};
  }
  std::set<std::string> folders;
  for (const JsonTree& module : modules.items) {
    const Path path = module["path"].text();
    const bool isSubfolder = !path.empty() && path == path.filename() && !path.string().starts_with('.');
    if (isSubfolder) folders.insert(path.string());
  }
  return folders;
}

}  // namespace loupe
