#pragma once

#include <ctime>
#include <set>

#include "model/meaning/jinja/template_error.h"
#include "model/meaning/jinja/value.h"

/// Jinja as transformers sets it up for chat templates. A template reaches only the values that it is given.
namespace loupe::jinja {

struct Coverage;
struct SyntaxTree;

class Template {
public:
  /// Throws a TemplateError.
  explicit Template(std::string_view source);

  /// `now` is what strftime_now tells. Throws a TemplateError. Any number of threads may render at once.
  std::string render(const Namespace& variables, const std::tm& now, Coverage* coverage = nullptr) const;
  /// The variables that it reads and that do not seem to be its own.
  std::set<std::string> inputs() const;
  /// What those renderings have not put to the test: each part that none reached, and each literal or key
  /// that is not in `seen`. Parts that differ only in how they are spelt give the same text.
  std::set<std::string> untriedParts(const Coverage& coverage, std::string_view seen) const;

private:
  std::shared_ptr<const SyntaxTree> tree_;
};

}  // namespace loupe::jinja
