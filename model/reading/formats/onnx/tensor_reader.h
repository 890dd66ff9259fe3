#pragma once

#include <map>

#include "model/reading/formats/format.h"
#include "model/reading/formats/onnx/fields.h"

namespace loupe::onnx {

/// Describes the tensors of one model, wherever their values are kept.
class TensorReader {
public:
  TensorReader(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further)
      : file_(file), checkpoint_(checkpoint), further_(further) {}

  /// From a field that holds a TensorProto.
  TensorInfo read(const Field& proto);
  /// From an attribute whose field of that number holds floats or integers.
  TensorInfo readNumbers(std::string_view attribute, uint32_t number, DType dtype, bool isScalar);
  /// Reports the external files that end too soon.
  void finish();

private:
  struct Proto;

  struct ExternalFile {
    SourceFilePtr file;
    int number = 0;
    /// Of its last tensor.
    int64_t end = 0;
    std::optional<Finding> fault;
  };

  void placeInModel(TensorInfo& tensor, std::string_view bytes) const;
  void placeListed(TensorInfo& tensor, std::string_view message, uint32_t number) const;
  void placeOutside(TensorInfo& tensor, const Proto& proto);
  ExternalFile& externalFile(std::string_view location);
  bool leadsOutside(const Path& path) const;

  const SourceFilePtr& file_;
  Checkpoint& checkpoint_;
  const FurtherFiles& further_;
  std::map<std::string, ExternalFile, std::less<>> externalFiles_;
};

}  // namespace loupe::onnx
