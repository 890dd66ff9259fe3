#pragma once

#include <functional>
#include <optional>
#include <string>

namespace loupe {

/// A number or a word that a model's settings state, or that follows from them.
struct Quantity {
  double number = 0;
  std::string word;  ///< set if it is no number
  /// The key that states it, or the formula of keys that gives it.
  std::string source;
  /// False for a default, which rests on no key.
  bool isStated = false;
  bool variesByLayer = false;
  /// Whether it is what the loader takes for a key that is absent, and not a number in a formula.
  bool isLoadersDefault = false;
  /// Whether a part of its formula knew no key, and fell back on a number.
  bool hasFallback = false;
  /// Whether it is yes or no, as 1 or 0.
  bool isFlag = false;

  /// Numbers are rounded to F32, as GGUF stores them.
  std::string text() const;
};

using QuantityLookup = std::function<std::optional<Quantity>(std::string_view name)>;

/// Evaluates numbers and names under + - * / % ^ and brackets. "a<b" and "a=word" are 1 if they hold, and
/// else 0. "a|b" is a where that is known, and otherwise b. Gives nothing if a name that it needs is unknown,
/// and throws an Error if the text is no such expression.
std::optional<Quantity> evaluate(std::string_view expression, const QuantityLookup& lookUp);

}  // namespace loupe
