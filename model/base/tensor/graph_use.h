#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace loupe {

/// What an ONNX graph tells of one of its tensors.
struct GraphUse {
  /// How the graph turns the tensor's codes into a weight.
  struct Scaling {
    std::string weight;
    std::string scales;
    /// Empty if there are none.
    std::string zeroPoints;
    /// Along which the scales run, or their blocks.
    int64_t axis = 0;
    int64_t blockSize = 0;
    /// MatMulNBits alone has these.
    int64_t bits = 0;
    int64_t inputs = 0;
    int64_t outputs = 0;
    /// Why the weight cannot be decoded, if the graph shows that.
    std::string obstacle;
  };

  /// As the file has it. The tensor's own name may be that of its module instead.
  std::string storedName;
  /// Whether the exporter turned a module's weight into [inputs, outputs].
  bool isTransposed = false;
  /// Whether it is a shape, an index, a mask or the like, rather than a weight.
  bool isConstant = false;
  /// Whether the exporter computed it, and so made up its name.
  bool isGenerated = false;
  std::optional<Scaling> scaling;
};

}  // namespace loupe
