#include <unordered_map>
#include <unordered_set>

#include "model/base/io/page_budget.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/onnx/graph.h"
#include "model/reading/formats/onnx/tensor_reader.h"
#include "model/reading/formats/validation.h"

namespace loupe {
namespace onnx {
namespace {

enum ModelField : uint8_t {
  kIrVersion = 1,
  kProducerName,
  kProducerVersion,
  kDomain,
  kModelVersion,
  kDocString,
  kGraph,
  kOpsetImport,
  kMetadataProps = 14,
  kFunctions = 25
};
enum GraphField : uint8_t { kNodes = 1, kInitializer = 5, kSparseInitializer = 15 };
enum NodeField : uint8_t { kInput = 1, kOutput, kNodeName, kOpType, kAttribute, kNodeProps = 9 };
enum AttributeField : uint8_t {
  kAttributeName = 1,
  kFloat,
  kInteger,
  kTensor = 5,
  kSubgraph,
  kFloats,
  kIntegers,
  kSubgraphs = 11,
  kSparseTensor = 22
};
constexpr uint32_t kNodesOfFunction = 7;

/// The first two fields of a small message, such as a key and its value.
std::array<Field, 2> firstTwoOf(std::string_view message) {
  std::array<Field, 2> fields;
  forEachField(message, [&](const Field& field) {
    if (field.number <= fields.size()) fields[field.number - 1] = field;
  });
  return fields;
}

class ModelReader {
public:
  ModelReader(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further)
      : file_(file), checkpoint_(checkpoint), work_(further.work), tensors_(file, checkpoint, further) {}

  void read() {
    constexpr uint32_t kRawData = 9;
    if (file_->header().isLazy())
      fetchAllBut(file_->header(), asText(file_->bytes()),
                  std::array<uint32_t, 3>{kGraph, kInitializer, kRawData});
    uint64_t lacking = 0;
    const bool isWhole = forEachField(asText(file_->bytes()), [&](const Field& field) {
      lacking = field.lacking;
      takeOfModel(field);
    });
    if (!hasGraph_)
      throw Error("it begins like an ONNX model, but has no graph{}", isWhole ? "" : "; it is truncated");
    // The operator sets follow the graph, and every model since IR version 3 has them.
    if (!isWhole || (!hasOpset_ && irVersion_ >= 3))
      checkpoint_.findings.push_back(
          {codes::kTruncated,
           fmt::format("{} is truncated: it lacks {}; resume or repeat the download",
                       printable(Path(file_->path()).filename().string()),
                       lacking > 0 ? "at least " + plural(static_cast<int64_t>(
                                                              std::min<uint64_t>(lacking, kLargestOffset)),
                                                          "byte")
                       : isWhole   ? "its operator sets"
                                   : "its end")});
    tensors_.finish();
    markCutTensors(checkpoint_);
    addMergedWeights();
    interpretGraph(nodes_, checkpoint_.tensors);
    tellNamesakesApart();
  }

private:
  void addKey(std::string key, const Field& field) {
    limits::kMetadataKeys.enforce(checkpoint_.metadata.size() + 1);
    limits::kHeaderBytes.enforce(keyBytes_ += key.size() + field.bytes.size());
    if (field.isVarint)
      checkpoint_.metadata.push_back({std::move(key), "int", Scalar(static_cast<int64_t>(field.value))});
    else
      checkpoint_.metadata.push_back({std::move(key), "string", std::string(field.bytes)});
  }

  void takeOfModel(const Field& field) {
    constexpr std::array kKeys{"ir_version", "producer_name", "producer_version",
                               "domain",     "model_version", "doc_string"};
    if (field.number <= kDocString) addKey(kKeys[field.number - 1], field);
    switch (field.number) {
      case kIrVersion: irVersion_ = field.value; return;
      case kProducerName: isFromPyTorch_ = field.bytes == "pytorch"; return;
      case kGraph: hasGraph_ = true; return readGraph(field.bytes, "", 0);
      case kFunctions: return readFunction(field.bytes);
      case kOpsetImport:
      case kMetadataProps: {
        const auto [name, value] = firstTwoOf(field.bytes);
        if (field.number == kMetadataProps) return addKey(std::string(name.bytes), value);
        hasOpset_ = true;
        return addKey(fmt::format("opset_import.{}", name.bytes.empty() ? "ai.onnx" : name.bytes), value);
      }
      default: return;
    }
  }

  void readFunction(std::string_view function) {
    const std::string scope(firstTwoOf(function)[0].bytes.substr(0, 200));
    forEachField(function, [&](const Field& field) {
      if (field.number == kNodesOfFunction) readNode(field, scope, 1);
    });
  }

  void readGraph(std::string_view graph, const std::string& scope, int depth) {
    limits::kNesting.enforce(depth);
    forEachField(graph, [&](const Field& field) {
      work_.throwIfStopped();
      // Weights lie between the headers, and the system maps the pages around each header.
      if (!field.isVarint) pages_.touch(asBytes(field.bytes).data(), 1);
      if (field.number == kNodes) readNode(field, scope, depth);
      if (field.number == kInitializer) add(tensors_.read(field), scope);
      if (field.number == kSparseInitializer) addSparse(field, std::nullopt, scope);
    });
  }

  void spend(size_t nameBytes) {
    limits::kGraphNameBytes.enforce(nameBytes_ += nameBytes + sizeof(std::string));
  }

  void addToGraphHash(const Field& field) {
    const size_t part = field.isVarint ? field.value : std::hash<std::string_view>()(field.bytes);
    checkpoint_.graphHash = 31 * checkpoint_.graphHash + part + field.number;
  }

  void readNode(const Field& message, const std::string& scope, int depth) {
    Node node;
    std::vector<Field> attributes;
    forEachField(message.bytes, [&](const Field& field) {
      spend(field.number <= kOpType ? field.bytes.size() : 0);
      if (field.number == kInput || field.number == kOutput || field.number == kOpType) addToGraphHash(field);
      if (field.number == kInput) node.inputs.push_back(field.bytes);
      if (field.number == kOutput && node.output.empty()) node.output = field.bytes;
      if (field.number == kNodeName) node.name = field.bytes;
      if (field.number == kOpType) node.operation = field.bytes;
      if (field.number == kAttribute) attributes.push_back(field);
      if (field.number == kNodeProps && firstTwoOf(field.bytes)[0].bytes == "pkg.torch.onnx.name_scopes")
        node.scopes = firstTwoOf(field.bytes)[1].bytes;
    });
    for (const Field& attribute : attributes) readAttribute(attribute, node, scope, depth);
    nodes_.push_back(std::move(node));
    limits::kGraphNodes.enforce(nodes_.size());
  }

  void readAttribute(const Field& message, Node& node, const std::string& scope, int depth) {
    const std::string_view name = firstTwoOf(message.bytes)[0].bytes;
    const bool isConstant = node.operation == "Constant";
    constexpr size_t kLongestPlainAttribute = 4096;
    forEachField(message.bytes, [&](const Field& field) {
      spend(0);
      // A constant's value is compared as a tensor, and a subgraph's nodes are read by themselves.
      const bool isPlain = field.number != kSubgraph && field.number != kSubgraphs && !isConstant;
      if (isPlain && field.bytes.size() <= kLongestPlainAttribute) addToGraphHash(field);
      if (field.number == kInteger) node.integers.emplace_back(name, field.value);
      if (field.number == kSubgraph || field.number == kSubgraphs)
        readGraph(field.bytes,
                  fmt::format("{}.{}", (node.name.empty() ? node.output : node.name).substr(0, 200),
                              name.substr(0, 200)),
                  depth + 1);
      if (isConstant && field.number == kTensor) addNamed(tensors_.read(field), node.output, scope);
      if (isConstant && field.number == kSparseTensor) addSparse(field, node.output, scope);
    });
    if (!isConstant || message.lacking > 0) return;
    for (const auto& [known, number] : {std::pair{"value_float", kFloat},
                                        {"value_floats", kFloats},
                                        {"value_int", kInteger},
                                        {"value_ints", kIntegers}}) {
      const DType dtype = name.starts_with("value_float") ? DType::F32 : DType::I64;
      if (name == known)
        addNamed(tensors_.readNumbers(message.bytes, number, dtype, !name.ends_with('s')), node.output,
                 scope);
    }
  }

  void add(TensorInfo tensor, const std::string& scope) {
    // Of a tensor that is cut off before its name, nothing is known.
    if (tensor.name.empty() && tensor.fault && tensor.fault->code == codes::kTruncated) return;
    limits::kTensors.enforce(checkpoint_.tensors.size() + 1);
    spend(tensor.name.size() + scope.size());
    checkpoint_.tensors.push_back(std::move(tensor));
    scopes_.push_back(scope);
  }

  void addNamed(TensorInfo tensor, std::string_view name, const std::string& scope) {
    tensor.name = name;
    add(std::move(tensor), scope);
  }

  /// As its parts, like a sparse tensor of PyTorch's.
  void addSparse(const Field& message, std::optional<std::string_view> name, const std::string& scope) {
    const auto [valuesField, indicesField] = firstTwoOf(message.bytes);
    const TensorInfo values = tensors_.read(valuesField);
    const std::string stem(name.value_or(values.name));
    addNamed(values, stem + ".values", scope);
    addNamed(tensors_.read(indicesField), stem + ".indices", scope);
  }

  /// PyTorch stores equal weights once, and gives the others their names through Identity nodes.
  void addMergedWeights() {
    std::unordered_map<std::string, size_t> positions;
    for (const TensorInfo& tensor : checkpoint_.tensors)
      positions.emplace(tensor.name, &tensor - checkpoint_.tensors.data());
    for (const Node& node : nodes_) {
      if (!isFromPyTorch_ || node.operation != "Identity" || !node.name.starts_with("Identity_")) continue;
      const auto found = positions.find(std::string(node.input(0)));
      if (found == positions.end()) continue;
      checkpoint_.tensors[found->second].storage = static_cast<int>(found->second);
      addNamed(checkpoint_.tensors[found->second], node.output, std::string(scopes_[found->second]));
    }
  }

  /// Graphs that cannot see each other may use the same names.
  void tellNamesakesApart() {
    std::unordered_map<std::string, int> counts;
    for (const TensorInfo& tensor : checkpoint_.tensors) ++counts[tensor.name];
    for (size_t i = 0; i < scopes_.size(); ++i)
      if (std::string& name = checkpoint_.tensors[i].name; counts[name] > 1 && !scopes_[i].empty())
        name = fmt::format("{}.{}", scopes_[i], name);
  }

  const SourceFilePtr& file_;
  Checkpoint& checkpoint_;
  const Work& work_;
  TensorReader tensors_;
  PageBudget pages_{file_->pages()};
  std::vector<Node> nodes_;
  /// For each tensor: the attribute or the function that its graph is in.
  std::vector<std::string> scopes_;
  uint64_t nameBytes_ = 0;
  uint64_t keyBytes_ = 0;
  uint64_t irVersion_ = 0;
  bool hasGraph_ = false;
  bool hasOpset_ = false;
  bool isFromPyTorch_ = false;
};

}  // namespace
}  // namespace onnx

/// A model starts with its IR version, and then one of its other fields.
bool isOnnx(Bytes file) {
  return file.size() > 3 && file[0] == 0x08 && file[1] > 0 && file[1] < 32 &&
         std::string_view("\x12\x1A\x22\x28\x32\x3A\x42").find(asText(file)[2]) != std::string_view::npos;
}

void readOnnx(const SourceFilePtr& file, Checkpoint& checkpoint, const FurtherFiles& further) {
  checkpoint.variant = fmt::format("IR version {}", file->bytes()[1]);
  onnx::ModelReader(file, checkpoint, further).read();
}

}  // namespace loupe
