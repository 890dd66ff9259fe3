#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/base/tensor/shape.h"
#include "model/meaning/families/expression.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace loupe {

/// The sizes of one published model of a family.
struct Release {
  std::string title;  ///< "14B"; empty if the family has just one
  std::map<std::string, int64_t, std::less<>> sizes;

  /// Nothing for "-", or a formula of sizes that it does not give.
  std::optional<int64_t> sizeOf(std::string_view formula) const;
};

/// A line of a family file that speaks of the tensors whose names match its pattern.
struct SignatureLine {
  enum class Kind : uint8_t {
    Part,
    Sign,
    Variant,
    Serves,
    Sized,
    Below,
    Modules,
    Shared,
    Whole,
    Configured,
    Prefix,
    Row,
    Block
  };

  Kind kind = Kind::Sign;
  std::string label;
  /// Whether it holds where no tensor matches.
  bool isAbsence = false;
  std::shared_ptr<const re2::RE2> pattern;
  /// The first axes of the tensor's shape.
  std::vector<std::string> axes;

  bool matches(std::string_view name) const;
  bool allows(const Shape& shape, const Release& release) const;
  /// What the first group of the pattern takes from a name that it matches.
  std::optional<int> numberIn(std::string_view name) const;
};

/// How a part of a diffusion model is known by its names and shapes, since no setting says what it is.
struct Signature {
  std::string title;
  std::vector<SignatureLine> lines;
  std::vector<Release> releases;
  /// Whether its signs name the family even at a size that no release has.
  bool isKnownByNames = false;
  /// The parts of modules' names that hold an underscore themselves.
  std::vector<std::string> words;

  /// False if the line is not one of a signature. Throws an Error if it is a faulty one.
  bool read(std::span<const std::string> line);
  std::vector<const SignatureLine*> all(SignatureLine::Kind kind) const;
};

}  // namespace loupe
