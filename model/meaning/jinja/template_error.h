#pragma once

#include <cstdint>
#include <string>

#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"

namespace loupe::jinja {

/// Why a template gave no text. The message leaves out the line.
class TemplateError : public Error {
public:
  enum class Kind : uint8_t {
    Syntax,       ///< Jinja would not compile it
    Raised,       ///< it called raise_exception
    Failed,       ///< Jinja would stop here too, as at an undefined value
    Unsupported,  ///< Jinja might go on, but this interpreter does not know how
    Limit,        ///< it passed one of this interpreter's limits
  };

  TemplateError(Kind kind, const std::string& message, int line = 0)
      : Error(message), kind(kind), line(line) {}

  /// Otherwise nothing is known of what Jinja does with the template.
  bool stopsJinjaToo() const { return kind <= Kind::Failed; }
  /// "line 3: 'x' is undefined"
  std::string withLine() const { return fmt::format("line {}: {}", line, what()); }

  Kind kind;
  /// From 1.
  int line;
};

template <class... Parts>
[[noreturn]] void fail(fmt::format_string<const Parts&...> pattern, const Parts&... parts) {
  throw TemplateError(TemplateError::Kind::Failed, fmt::format(pattern, parts...));
}

[[noreturn]] inline void unsupported(std::string_view what, int line = 0) {
  throw TemplateError(TemplateError::Kind::Unsupported, fmt::format("{} is not supported here", what), line);
}

inline void enforce(const limits::Limit& limit, int64_t amount, int line = 0) {
  if (amount <= limit.most) return;
  throw TemplateError(TemplateError::Kind::Limit,
                      fmt::format("it passes the limit of {} {}", limit.most, limit.unit), line);
}

}  // namespace loupe::jinja
