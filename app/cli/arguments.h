#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/base/tensor/error.h"

namespace loupe::cli {

/// The fault is in the arguments, not in a file.
class UsageError : public Error {
public:
  using Error::Error;
};

struct Flag {
  const char* name;
  std::string_view value;  ///< what help calls its value; empty if it takes none
  std::string_view help;
  /// If so, no shortened name will do. That also keeps it from taking one that means another flag.
  bool isRisky = false;
};

class Arguments {
public:
  /// A new flag goes last, so that the shortened names of the others keep their meaning.
  Arguments(std::span<const std::string> words, std::span<const Flag> flags);

  const std::vector<std::string>& operands() const { return operands_; }
  bool has(const std::string& flag) const { return values_.contains(flag); }
  /// Every flag that was given, with its value, in their order.
  const std::vector<std::pair<std::string, std::string>>& inOrder() const { return inOrder_; }
  std::optional<std::string> text(const std::string& flag) const;
  /// A whole number from 1 to `most`.
  std::optional<int> count(const std::string& flag, int most) const;
  /// A number that is not negative.
  std::optional<double> amount(const std::string& flag) const;

private:
  std::vector<std::string> operands_;
  std::map<std::string, std::string> values_;
  std::vector<std::pair<std::string, std::string>> inOrder_;
};

}  // namespace loupe::cli
