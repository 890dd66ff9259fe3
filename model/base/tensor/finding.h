#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/tensor/edit.h"
#include "model/base/tensor/shape.h"

namespace loupe {

enum class TensorId : int;
enum class Severity : uint8_t { Error, Warning, Note };

std::string_view severityName(Severity severity);

/// A kind of finding. Its name is part of the command line's contract.
struct FindingCode {
  std::string_view name;
  Severity severity;
  /// Findings with one code are grouped only if this agrees too.
  size_t cause = 0;

  /// Takes whatever tells this cause from the code's others: a flag, an enumerator, a key or a dtype's name.
  template <class Key>
  FindingCode because(const Key& key) const {
    return {name, severity, cause * 31 + std::hash<Key>()(key) + 1};
  }
  /// For a case that is graver or milder than the code's usual one.
  FindingCode as(Severity other) const { return {name, other, because(other).cause}; }
  bool operator==(const FindingCode& other) const { return name == other.name; }
};

namespace codes {
inline constexpr FindingCode kTruncated{"truncated", Severity::Error};
inline constexpr FindingCode kSizeMismatch{"size_mismatch", Severity::Error};
inline constexpr FindingCode kOverlap{"overlap", Severity::Error};
inline constexpr FindingCode kMissingShard{"missing_shard", Severity::Error};
inline constexpr FindingCode kBadShape{"bad_shape", Severity::Error};
inline constexpr FindingCode kBadHeader{"bad_header", Severity::Error};
inline constexpr FindingCode kBadData{"bad_data", Severity::Error};
inline constexpr FindingCode kMissingChunk{"missing_chunk", Severity::Error};
inline constexpr FindingCode kOutsideFolder{"outside_folder", Severity::Error};
inline constexpr FindingCode kUnknownType{"unknown_type", Severity::Warning};
inline constexpr FindingCode kTrailingBytes{"trailing_bytes", Severity::Warning};
inline constexpr FindingCode kDuplicateKey{"duplicate_key", Severity::Warning};
inline constexpr FindingCode kDuplicateTensor{"duplicate_tensor", Severity::Warning};
inline constexpr FindingCode kStaleIndex{"stale_index", Severity::Warning};
inline constexpr FindingCode kBadSideFile{"bad_side_file", Severity::Warning};
inline constexpr FindingCode kUnsafeGlobal{"unsafe_global", Severity::Warning};
inline constexpr FindingCode kExpansionLimit{"expansion_limit", Severity::Warning};
inline constexpr FindingCode kNoData{"no_data", Severity::Note};
inline constexpr FindingCode kNotDecoded{"not_decoded", Severity::Note};
inline constexpr FindingCode kPacked{"packed", Severity::Note};
inline constexpr FindingCode kUnlistedFile{"unlisted_file", Severity::Note};
inline constexpr FindingCode kServerFailed{"server_failed", Severity::Note};
inline constexpr FindingCode kPickleGlobal{"pickle_global", Severity::Note};
inline constexpr FindingCode kGgmlRefuses{"ggml_refuses", Severity::Note};
inline constexpr FindingCode kSafetensorsRefuses{"safetensors_refuses", Severity::Note};
inline constexpr FindingCode kAssumedByteOrder{"assumed_byte_order", Severity::Note};
inline constexpr FindingCode kAssumedType{"assumed_type", Severity::Note};
inline constexpr FindingCode kMetadataCut{"metadata_cut", Severity::Note};
}  // namespace codes

struct Finding {
  FindingCode code;
  std::string message;  ///< printable
  std::optional<std::string> tensor = std::nullopt;
  std::optional<Index> index = std::nullopt;        ///< of the value at fault
  std::optional<TensorId> tensorId = std::nullopt;  ///< tells namesakes apart, where values were read
  std::optional<std::string> key = std::nullopt;    ///< a side file's is named as by `sideKey`
  std::optional<int64_t> token = std::nullopt;
  /// Takes the place of its code's usual advice. It must be a literal.
  std::string_view advice = {};
  Edits fix = {};  ///< empty unless there is a safe repair
};

/// For a file beside the weights that cannot be used.
Finding badSideFile(std::string_view name, std::string_view cause);

int64_t countOf(std::span<const Finding> findings, Severity severity);

class SeverityCounts {
public:
  explicit SeverityCounts(std::span<const Finding> findings = {}) { add(findings); }

  void add(std::span<const Finding> findings);
  std::optional<Severity> worst() const;
  /// "1 error, 2 notes"; empty if there are none.
  std::string text() const;

private:
  std::map<Severity, int64_t> counts_;
};

/// "blk.0.weight: …"
std::string findingText(const Finding& finding);

/// Findings on tensors that have one code and cause, or copies of one finding on the whole model.
struct FindingGroup {
  std::vector<const Finding*> members;

  const Finding& first() const { return *members.front(); }
  /// Whether one message speaks for all.
  bool isUniform() const;
  /// Those of all members, each once.
  Edits fixes() const;
  /// "blk.0.weight and 3 more"
  std::string tensorsText() const;
};

/// The most severe come first. The groups point into `findings`.
std::vector<FindingGroup> groupFindings(std::span<const Finding> findings);

}  // namespace loupe
