#include "model/meaning/encoding/word_models.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <queue>
#include <ranges>

#include "model/base/text/unicode.h"

namespace loupe {
namespace {

/// Neighbouring views of one word.
using Symbols = std::vector<std::string_view>;

Symbols charactersOf(std::string_view word) {
  Symbols symbols;
  symbols.reserve(word.size());
  for (const Character character : Characters(word)) symbols.push_back(character.bytes);
  return symbols;
}

std::string_view together(std::string_view left, std::string_view right) {
  return {left.data(), left.size() + right.size()};
}

/// The lower it is, the sooner a merge is made.
using Cost = uint32_t;
constexpr Cost kNoMerge = UINT32_MAX;

/// A float's bits sort as its value does, once those of a negative one are turned round.
Cost costOfScore(double score) {
  const auto bits = std::bit_cast<uint32_t>(0.0F - static_cast<float>(score));
  return (bits >> 31U) != 0 ? ~bits : bits | 0x8000'0000U;
}

/// Merges neighbours while `costOf(left, right)` allows: the cheapest first, and of those the leftmost.
void mergeNeighbours(Symbols& symbols, const auto& costOf) {
  struct Node {
    int previous = 0;
    int next = 0;
    /// Of a merge with the next, as the two are now.
    Cost cost = kNoMerge;
  };

  const int count = static_cast<int>(symbols.size());
  if (count < 2) return;
  std::vector<Node> nodes(count);
  // Each entry is a cost and a position in one number, which keeps the queue of a long word in the cache.
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> queue;
  const auto reconsider = [&](int left) {
    Node& node = nodes[left];
    node.cost = node.next < count ? costOf(symbols[left], symbols[node.next]) : kNoMerge;
    if (node.cost != kNoMerge) queue.push(uint64_t{node.cost} << 32U | static_cast<uint32_t>(left));
  };
  for (int number = 0; number < count; ++number) {
    nodes[number] = {number - 1, number + 1};
    reconsider(number);
  }
  while (!queue.empty()) {
    const auto left = static_cast<int>(queue.top() & UINT32_MAX);
    const bool isOutOfDate = nodes[left].cost != queue.top() >> 32U;
    queue.pop();
    if (isOutOfDate) continue;
    const int right = nodes[left].next;
    symbols[left] = together(symbols[left], std::exchange(symbols[right], {}));
    nodes[right].cost = kNoMerge;
    nodes[left].next = nodes[right].next;
    if (nodes[left].next < count) nodes[nodes[left].next].previous = left;
    if (nodes[left].previous >= 0) reconsider(nodes[left].previous);
    reconsider(left);
  }
  std::erase(symbols, "");
}

/// Writes the ids of one word's pieces.
class PieceWriter {
public:
  PieceWriter(const Vocabulary& vocabulary, const Fallback& fallback, TokenIds& ids)
      : vocabulary_(vocabulary), fallback_(fallback), ids_(ids) {}

  void write(std::string_view piece) {
    const std::optional<TokenId> id = vocabulary_.find(piece);
    if (id) ids_.push_back(*id);
    const bool isUnknown = !id && !writeBytes(piece);
    const bool isFused = wasUnknown_ && fallback_.fusesUnknown;
    if (isUnknown && !isFused && fallback_.unknown) ids_.push_back(*fallback_.unknown);
    wasUnknown_ = isUnknown;
  }

private:
  bool writeBytes(std::string_view piece) {
    if (fallback_.bytes == Fallback::Bytes::Never) return false;
    const size_t before = ids_.size();
    for (const char& byte : piece) {
      std::optional<TokenId> id = vocabulary_.findByte(byte);
      if (!id && fallback_.bytes == Fallback::Bytes::Always) id = vocabulary_.find({&byte, 1});
      if (id) ids_.push_back(*id);
    }
    if (fallback_.bytes == Fallback::Bytes::Always || ids_.size() == before + piece.size()) return true;
    ids_.resize(before);
    return false;
  }

  const Vocabulary& vocabulary_;
  const Fallback& fallback_;
  TokenIds& ids_;
  bool wasUnknown_ = false;
};

std::string withoutUnknownCharacters(std::string_view word, const Vocabulary& vocabulary) {
  std::string kept;
  for (const Character character : Characters(word))
    if (vocabulary.find(character.bytes)) kept += character.bytes;
  return kept;
}

void encodeByRank(std::string_view word, const Vocabulary& vocabulary, const PairEncoding& options,
                  TokenIds& ids) {
  PieceWriter writer(vocabulary, options.fallback, ids);
  if (options.takesWhole && vocabulary.find(word) && options.takesWhole(word)) return writer.write(word);
  std::string text =
      options.dropsUnknownFirst ? withoutUnknownCharacters(word, vocabulary) : std::string(word);
  if (text.empty()) return;
  const size_t length = text.size();
  text += options.suffix;
  Symbols symbols = charactersOf({text.data(), length});
  symbols.back() = together(symbols.back(), options.suffix);

  const auto nameOf = [&](std::string_view symbol) {
    return (symbol.data() == text.data() ? "" : options.prefix) + std::string(symbol);
  };
  mergeNeighbours(symbols, [&](std::string_view left, std::string_view right) {
    const auto rank = options.prefix.empty() ? vocabulary.rankOfMerge(left, right)
                                             : vocabulary.rankOfMerge(nameOf(left), nameOf(right));
    return rank ? static_cast<Cost>(*rank) : kNoMerge;
  });
  for (const std::string_view symbol : symbols) writer.write(nameOf(symbol));
}

class UnigramModel {
public:
  UnigramModel(VocabularyPtr vocabulary, Fallback fallback, TokenTypes types)
      : vocabulary_(std::move(vocabulary)), fallback_(fallback), types_(types) {
    constexpr double kUnknownPenalty = 10;
    for (TokenId id = 0; id < vocabulary_->size(); ++id)
      if (types == TokenTypes::Ignored || vocabulary_->typeOf(id) == TokenType::Normal)
        unknownScore_ = std::min(unknownScore_, vocabulary_->scoreOf(id) - kUnknownPenalty);
  }

  void operator()(std::string_view word, TokenIds& ids) const {
    const std::vector<Path> best = bestPaths(word);
    Symbols pieces;
    bool wasUnknown = false;
    for (size_t end = word.size(); end > 0; end = best[end].lastStart) {
      const std::string_view piece = word.substr(best[end].lastStart, end - best[end].lastStart);
      if (wasUnknown && best[end].endsUnknown)
        pieces.back() = together(piece, pieces.back());
      else
        pieces.push_back(piece);
      wasUnknown = best[end].endsUnknown;
    }
    PieceWriter writer(*vocabulary_, fallback_, ids);
    for (const std::string_view piece : pieces | std::views::reverse) writer.write(piece);
  }

private:
  /// The best way to cut the word up to some place.
  struct Path {
    std::optional<double> score;
    size_t lastStart = 0;
    bool endsUnknown = false;
  };

  std::optional<double> scoreOf(TokenId id) const {
    const TokenType type = types_ == TokenTypes::Heeded ? vocabulary_->typeOf(id) : TokenType::Normal;
    if (type == TokenType::UserDefined) return 0;
    if (type != TokenType::Normal && type != TokenType::Unused) return std::nullopt;
    return vocabulary_->scoreOf(id);
  }

  /// Viterbi's algorithm.
  std::vector<Path> bestPaths(std::string_view word) const {
    std::vector<Path> best(word.size() + 1);
    for (const Character character : Characters(word)) {
      const size_t start = character.bytes.data() - word.data();
      const auto offer = [&](size_t length, double score, bool isUnknown) {
        const double sum = best[start].score.value_or(0) + score;
        if (Path& path = best[start + length]; !path.score || sum > *path.score)
          path = {sum, start, isUnknown};
      };
      bool hasOwnToken = false;
      for (const size_t length : vocabulary_->lengths()) {
        if (start + length > word.size()) break;
        const auto id = vocabulary_->find(word.substr(start, length));
        const auto score = id ? scoreOf(*id) : std::nullopt;
        if (!score) continue;
        offer(length, *score, id == fallback_.unknown);
        hasOwnToken = hasOwnToken || length == character.bytes.size();
      }
      if (!hasOwnToken) offer(character.bytes.size(), unknownScore_, true);
    }
    return best;
  }

  VocabularyPtr vocabulary_;
  Fallback fallback_;
  TokenTypes types_;
  double unknownScore_ = HUGE_VAL;
};

/// False if some part of the word is no token.
bool addLongestPieces(std::string_view word, const Vocabulary& vocabulary, std::string_view prefix,
                      TokenIds& ids) {
  const size_t longest = vocabulary.lengths().empty() ? 0 : vocabulary.lengths().back();
  for (size_t start = 0; start < word.size();) {
    const std::string_view mark = start == 0 ? "" : prefix;
    const std::string ahead = std::string(mark).append(word.substr(start, longest));
    const auto lengths = vocabulary.lengths() | std::views::reverse;
    const auto length = std::ranges::find_if(lengths, [&](size_t each) {
      return each > mark.size() && each <= ahead.size() && vocabulary.find({ahead.data(), each});
    });
    if (length == lengths.end()) return false;
    ids.push_back(vocabulary.find({ahead.data(), *length}).value_or(0));
    start += *length - mark.size();
  }
  return true;
}

}  // namespace

WordModel mergeByRank(VocabularyPtr vocabulary, PairEncoding options) {
  return [vocabulary = std::move(vocabulary), options = std::move(options)](
             std::string_view word, TokenIds& ids) { encodeByRank(word, *vocabulary, options, ids); };
}

WordModel mergeByScore(VocabularyPtr vocabulary, Fallback fallback) {
  return [vocabulary = std::move(vocabulary), fallback](std::string_view word, TokenIds& ids) {
    Symbols symbols = charactersOf(word);
    mergeNeighbours(symbols, [&](std::string_view left, std::string_view right) {
      const auto id = vocabulary->find(together(left, right));
      return id ? costOfScore(vocabulary->scoreOf(*id)) : kNoMerge;
    });
    PieceWriter writer(*vocabulary, fallback, ids);
    for (const std::string_view symbol : symbols) writer.write(symbol);
  };
}

WordModel mostLikelyPieces(VocabularyPtr vocabulary, Fallback fallback, TokenTypes types) {
  return UnigramModel(std::move(vocabulary), fallback, types);
}

WordModel longestPieces(VocabularyPtr vocabulary, WordPiece options) {
  return [vocabulary = std::move(vocabulary), options = std::move(options)](std::string_view word,
                                                                            TokenIds& ids) {
    const size_t before = ids.size();
    if (countCharacters(word) <= options.mostCharacters &&
        addLongestPieces(options.prefixOfFirst + std::string(word), *vocabulary, options.prefixOfLater, ids))
      return;
    ids.resize(before);
    if (options.unknown) ids.push_back(*options.unknown);
  };
}

}  // namespace loupe
