#include "model/meaning/tokenizer/tokenizer.h"

#include <re2/re2.h>
#include <simdjson.h>
#include <unordered_map>

#include "model/base/json/json_document.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/base/text/unicode.h"
#include "model/meaning/tokenizer/sentencepiece.h"

namespace loupe {
namespace {

using simdjson::SUCCESS;
using Json = simdjson::dom::element;

/// By code point. Bytes that print as Latin-1 stand for themselves; the others take the code points from 256.
constexpr auto kByteOfStandIn = [] {
  std::array<uint8_t, 256 + 68> bytes{};
  for (size_t byte = 0, next = 256; byte < 256; ++byte) {
    bytes[byte] = byte;
    if (byte <= 0x20 || (byte >= 0x7F && byte <= 0xA0) || byte == 0xAD) bytes[next++] = byte;
  }
  return bytes;
}();

std::string withoutStandIns(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    size_t code = static_cast<uint8_t>(text[i]);
    if (code >= 0x80) {
      if ((code & 0xE0) != 0xC0 || ++i == text.size()) return std::string(text);
      code = (code & 0x1F) << 6 | (text[i] & 0x3F);
    }
    if (code >= kByteOfStandIn.size()) return std::string(text);
    bytes += static_cast<char>(kByteOfStandIn[code]);
  }
  return bytes;
}

MetadataValue itemIfThere(const MetadataArrayPtr& array, int64_t index) {
  return array && index < array->size() ? array->at(index) : MetadataValue();
}

std::optional<Tokenizer> tokenizerInMetadata(const Checkpoint& checkpoint) {
  const auto arrayNamed = [&](std::string_view name) {
    const auto* array =
        std::get_if<MetadataArrayPtr>(checkpoint.findMetadata(fmt::format("tokenizer.ggml.{}", name)));
    return array ? *array : nullptr;
  };
  const MetadataArrayPtr texts = arrayNamed("tokens");
  if (!texts) return std::nullopt;
  const auto* model = std::get_if<std::string>(checkpoint.findMetadata("tokenizer.ggml.model"));
  const auto at = [texts, types = arrayNamed("token_type"), scores = arrayNamed("scores")](int64_t id) {
    Token token;
    if (MetadataValue text = texts->at(id); auto* bytes = std::get_if<std::string>(&text))
      token.text = std::move(*bytes);
    if (const int64_t type = wholeNumber(itemIfThere(types, id)).value_or(1); type >= 1 && type <= 6)
      token.type = static_cast<TokenType>(type);
    if (const MetadataValue score = itemIfThere(scores, id); const auto* number = std::get_if<Scalar>(&score))
      token.score = *number;
    return token;
  };
  return Tokenizer{"tokenizer.ggml.tokens",
                   texts->size(),
                   model != nullptr && *model == "gpt2",
                   arrayNamed("scores") != nullptr,
                   at,
                   arrayNamed("merges"),
                   model ? *model : ""};
}

class TokenTexts final : public MetadataArray {
public:
  explicit TokenTexts(Tokenizer tokenizer) : tokenizer_(std::move(tokenizer)) {}

  int64_t size() const override { return tokenizer_.size; }
  MetadataValue at(int64_t index) const override { return tokenizer_.at(index).text; }

private:
  Tokenizer tokenizer_;
};

/// Many short texts in one allocation.
class MergeList final : public MetadataArray {
public:
  void add(std::string_view left, std::string_view right) {
    appendMerge(text_, left, right);
    ends_.push_back(text_.size());
  }

  int64_t size() const override { return std::ssize(ends_) - 1; }
  MetadataValue at(int64_t index) const override {
    return text_.substr(ends_[index], ends_[index + 1] - ends_[index]);
  }

private:
  std::string text_;
  std::vector<size_t> ends_{0};
};

/// Ids come from the file and may have gaps, so memory follows the tokens and not the highest id.
class TokenList {
public:
  bool isByteLevel = false;

  bool isEmpty() const { return size_ == 0; }

  void readTokenizerJson(std::string_view text) {
    simdjson::dom::document document;
    const Json root = parseJson(document, text, "it");
    Json vocabulary;
    if (root["model"]["vocab"].get(vocabulary) != SUCCESS) throw Error("it has no model.vocab");
    addVocabulary(vocabulary, TokenType::Normal);
    isByteLevel = valueOr<std::string_view>(root["decoder"]["type"], "") == "ByteLevel";
    readMerges(root["model"]["merges"]);
    steps_ = std::make_shared<const std::string>(withoutVocabulary(root));
    simdjson::dom::array added;
    if (root["added_tokens"].get(added) != SUCCESS) return;
    const bool normalises = root["normalizer"].is_object();
    for (const Json entry : added) {
      Token& token =
          addOnTop(valueOr<int64_t>(entry["id"], -1), valueOr<std::string_view>(entry["content"], ""));
      token.type = valueOr(entry["special"], false) ? TokenType::Control : TokenType::UserDefined;
      token.needsContext =
          valueOr(entry["single_word"], false) || (normalises && valueOr(entry["normalized"], false));
    }
  }

  void readIdsByToken(std::string_view text, TokenType type) {
    simdjson::dom::document document;
    addVocabulary(parseJson(document, text, "it"), type);
    isByteLevel =
        isByteLevel || std::ranges::any_of(tokens_, [](const auto& each) { return each.second.text == "Ġ"; });
  }

  void readLines(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) throw Error("it is not UTF-8 text");
    text = text.substr(0, text.find_last_not_of("\r\n") + 1);
    limits::kTokens.enforce(std::ranges::count(text, '\n'));
    for (const std::string_view line : split(text, '\n'))
      add(size_, line.substr(0, line.find_last_not_of('\r') + 1));
  }

  void readPieces(std::string_view bytes) {
    hasScores_ = true;
    for (const Token& piece : readSentencePieces(bytes)) add(size_, {}) = piece;
  }

  void addListedTokens(const JsonTree& byId) {
    for (const JsonTree& entry : byId.items) {
      const int64_t id = parseNumber<int64_t>(entry.key).value_or(-1);
      if (id < 0 || id > limits::kTokens.most) continue;
      Token& token = addOnTop(id, entry["content"].text());
      if (token.type != TokenType::Unknown)
        token.type = statedFlag(entry["special"].value) == true ? TokenType::Control : TokenType::UserDefined;
    }
  }

  /// transformers adds the listed tokens that tokenizer.json lacks.
  void addMissingTokens(JsonTree byId) {
    std::erase_if(byId.items, [&](const JsonTree& entry) {
      return tokens_.contains(parseNumber<int64_t>(entry.key).value_or(-1));
    });
    addListedTokens(byId);
  }

  /// T5's class adds them after the pieces, counting down.
  void addSentinels(int64_t count) {
    limits::kTokens.enforce(std::max<int64_t>(count, 0));
    while (count-- > 0) addOnTop(size_, fmt::format("<extra_id_{}>", count)).type = TokenType::Control;
  }

  std::optional<Tokenizer> finish(std::string origin) {
    if (size_ == 0) return std::nullopt;
    const auto at = [tokens = std::make_shared<const Tokens>(std::move(tokens_))](int64_t id) {
      const auto found = tokens->find(id);
      return found == tokens->end() ? Token{.type = TokenType::Unused} : found->second;
    };
    return Tokenizer{std::move(origin), size_, isByteLevel, hasScores_, at, merges_, {}, steps_};
  }

private:
  using Tokens = std::unordered_map<int64_t, Token>;

  template <class Value>
  static Value valueOr(simdjson::simdjson_result<Json> element, Value otherwise) {
    Value value{};
    return element.get(value) == SUCCESS ? value : otherwise;
  }

  Token& add(int64_t id, std::string_view text) {
    if (id < 0) throw Error("a token has no id of 0 or more");
    limits::kTokens.enforce(id);
    size_ = std::max(size_, id + 1);
    Token& token = tokens_[id];
    token.text = text;
    return token;
  }

  Token& addOnTop(int64_t id, std::string_view text) {
    const bool isNew = !tokens_.contains(id);
    Token& token = add(id, text);
    token.isOnlyAdded = token.isOnlyAdded || isNew;
    return token;
  }

  /// Each is "a b", or in newer files ["a", "b"].
  void readMerges(simdjson::simdjson_result<Json> listed) {
    simdjson::dom::array merges;
    if (listed.get(merges) != SUCCESS) return;
    merges_ = std::make_shared<MergeList>();
    for (const Json merge : merges)
      if (std::string_view both; merge.get(both) == SUCCESS)
        merges_->add(both.substr(0, both.find(' ')), both.substr(both.find(' ') + 1));
      else
        merges_->add(valueOr<std::string_view>(merge.at(0), ""), valueOr<std::string_view>(merge.at(1), ""));
  }

  /// The JSON text of tokenizer.json or of its model, without the two large members.
  static std::string withoutVocabulary(simdjson::dom::object object) {
    std::vector<std::string> members;
    for (const auto [key, value] : object) {
      // No key that the library reads needs an escape.
      if (isAmong(key, "vocab merges") || printable(key) != key || containsAny(key, "\" \\")) continue;
      const bool isModel = key == "model" && value.is_object();
      members.push_back(
          fmt::format(R"("{}":{})", key, isModel ? withoutVocabulary(value) : simdjson::minify(value)));
    }
    return "{" + joined(members, ",") + "}";
  }

  /// BPE and WordPiece map tokens to ids; Unigram lists them with their scores.
  void addVocabulary(Json vocabulary, TokenType type) {
    if (simdjson::dom::object ids; vocabulary.get(ids) == SUCCESS) {
      for (const auto [text, value] : ids)
        if (int64_t id = 0; value.get(id) == SUCCESS)
          (type == TokenType::Normal ? add(id, text) : addOnTop(id, text)).type = type;
    } else if (simdjson::dom::array pieces; vocabulary.get(pieces) == SUCCESS) {
      hasScores_ = true;
      for (const Json piece : pieces)
        add(size_, valueOr<std::string_view>(piece.at(0), "")).score = valueOr(piece.at(1), 0.0);
    }
  }

  Tokens tokens_;
  int64_t size_ = 0;
  bool hasScores_ = false;
  std::shared_ptr<MergeList> merges_;
  std::shared_ptr<const std::string> steps_;
};

struct Enumeration {
  std::string_view keyEnding;
  std::string_view names;  ///< from 0, with commas between
};

constexpr auto kEnumerations = std::to_array<Enumeration>({
    {".token_type", ",normal,unknown,control,user-defined,unused,byte"},
    {"general.file_type", "F32,F16,Q4_0,Q4_1,Q4_1_SOME_F16,Q4_2,Q4_3,Q8_0,Q5_0,Q5_1,Q2_K,Q3_K_S,Q3_K_M,Q3_K_"
                          "L,Q4_K_S,Q4_K_M,Q5_K_S,Q5_K_M,"
                          "Q6_K,IQ2_XXS,IQ2_XS,Q2_K_S,IQ3_XS,IQ3_XXS,IQ1_S,IQ4_NL,IQ3_S,IQ3_M,IQ2_S,IQ2_M,"
                          "IQ4_XS,IQ1_M,BF16,Q4_0_4_4,"
                          "Q4_0_4_8,Q4_0_8_8,TQ1_0,TQ2_0,MXFP4_MOE,NVFP4,Q1_0"},
    {".pooling_type", "none,mean,CLS,last,rank"},
    {".expert_gating_func", ",softmax,sigmoid"},
});

std::string_view itemOf(const Enumeration& enumeration, int64_t number) {
  const auto names = split(enumeration.names, ',');
  return number >= 0 && number < std::ssize(names) ? names[number] : "";
}

}  // namespace

std::string Tokenizer::spelling(const Token& token) const {
  if (token.isSpecial()) return token.text;
  if (isByteLevel) return withoutStandIns(token.text);
  if (token.text.size() == 6 && token.text.starts_with("<0x")) {
    uint8_t byte = 0;
    if (*std::from_chars(&token.text[3], &token.text[5], byte, 16).ptr == '>')
      return {static_cast<char>(byte)};
  }
  static const re2::RE2 kWordStart("▁");
  std::string text = token.text;
  re2::RE2::GlobalReplace(&text, kWordStart, " ");
  return text;
}

std::optional<Tokenizer> readTokenizer(const Checkpoint& checkpoint, const SideFiles& files) {
  if (auto stored = tokenizerInMetadata(checkpoint)) return stored;
  if (TokenList list; files.read("tokenizer.json", [&](auto text) { list.readTokenizerJson(text); })) {
    if (!list.isEmpty())
      list.addMissingTokens(files.settings("tokenizer_config.json")["added_tokens_decoder"]);
    return list.finish("tokenizer.json");
  }
  for (const char* name : {"vocab.json", "vocab.txt", "tokenizer.model", "spiece.model"})
    if (auto tokenizer = readLoneTokenizer(files, name)) return tokenizer;
  return std::nullopt;
}

std::optional<Tokenizer> readLoneTokenizer(const SideFiles& files, const std::string& name) {
  TokenList list;
  const auto parse = [&](std::string_view text) {
    if (name.ends_with(".model")) return list.readPieces(text);
    if (name.ends_with(".txt")) return list.readLines(text);
    list.readIdsByToken(text, TokenType::Normal);
  };
  if (!files.read(name, parse) || list.isEmpty()) return std::nullopt;
  if (name == "spiece.model")
    list.addSentinels(statedWhole(files.settings("tokenizer_config.json")["extra_ids"].value).value_or(0));
  files.read("added_tokens.json", [&](auto text) { list.readIdsByToken(text, TokenType::UserDefined); });
  list.addListedTokens(files.settings("tokenizer_config.json")["added_tokens_decoder"]);
  return list.finish(name);
}

std::string withStandIns(std::string_view bytes) {
  static const auto kStandIns = [] {
    std::array<std::string, 256> standIns;
    // A byte that has a later entry does not stand for itself.
    for (char32_t code = 0; code < kByteOfStandIn.size(); ++code)
      standIns[kByteOfStandIn[code]] = utf8Of(code);
    return standIns;
  }();
  std::string text;
  for (const char byte : bytes) text += kStandIns[static_cast<uint8_t>(byte)];
  return text;
}

void appendMerge(std::string& text, std::string_view left, std::string_view right) {
  const auto appendToken = [&](std::string_view token) {
    for (size_t space = token.find(' '); space != std::string_view::npos; space = token.find(' ')) {
      text.append(token.substr(0, space)).append("Ġ");
      token.remove_prefix(space + 1);
    }
    text += token;
  };
  appendToken(left);
  text += ' ';
  appendToken(right);
}

MetadataArrayPtr tokenTextsOf(const Tokenizer& tokenizer) {
  return std::make_shared<const TokenTexts>(tokenizer);
}

std::vector<std::string_view> enumerationOf(std::string_view key) {
  for (const Enumeration& enumeration : kEnumerations)
    if (key.ends_with(enumeration.keyEnding)) return split(enumeration.names, ',');
  return {};
}

std::string meaningOf(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value) {
  const int64_t number = wholeNumber(value).value_or(-1);
  if (number < 0 || !checkpoint.isGguf()) return {};
  for (const Enumeration& enumeration : kEnumerations)
    if (key.ends_with(enumeration.keyEnding)) return std::string(itemOf(enumeration, number));
  if (!key.starts_with("tokenizer.ggml.") || !namesAToken(key)) return {};
  const auto* tokens = std::get_if<MetadataArrayPtr>(checkpoint.findMetadata("tokenizer.ggml.tokens"));
  return tokens != nullptr && number < (*tokens)->size() ? summaryText((*tokens)->at(number), 60) : "";
}

std::string explainedText(const Checkpoint& checkpoint, std::string_view key, const MetadataValue& value,
                          size_t maxBytes) {
  const std::string meaning = meaningOf(checkpoint, key, value);
  return summaryText(value, maxBytes) + (meaning.empty() ? "" : fmt::format(" ({})", meaning));
}

std::string_view nameOf(TokenType type) {
  return itemOf(kEnumerations.front(), static_cast<int64_t>(type));
}

}  // namespace loupe
