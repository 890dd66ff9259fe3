#include "model/reading/formats/pytorch/pickled_objects.h"

#include "model/base/text/text.h"

namespace loupe {
namespace {

using pickle::Object;
using Entry = std::optional<MetadataEntry>;

Entry typed(std::string type, MetadataValue value) {
  return MetadataEntry{"", std::move(type), std::move(value)};
}

std::string joinedArguments(const Object& object, char separator) {
  std::string joined;
  for (size_t i = 0; i < std::min<size_t>(object.arguments->items.size(), 64); ++i) {
    if (i > 0 && !joined.ends_with(separator)) joined += separator;
    const auto number = pickle::integerOf(object.argument(i));
    joined += number ? std::to_string(*number) : pickle::textOf(object.argument(i)).substr(0, 4096);
  }
  return joined;
}

Entry fromObject(const Object& object) {
  if (object.kind == pickle::Kind::Global) return typed("global", std::string(object.name));
  if (object.kind != pickle::Kind::Instance || !object.arguments) return std::nullopt;
  if (object.name.starts_with("pathlib.")) return typed("path", joinedArguments(object, '/'));
  if (object.name == "torch.device") return typed("device", joinedArguments(object, ':'));
  if (object.name == "numpy.dtype") return typed("dtype", printable(pickle::textOf(object.argument(0)), 32));
  const auto* real = std::get_if<double>(&object.argument(0));
  const auto* imaginary = std::get_if<double>(&object.argument(1));
  if (object.name == "builtins.complex" && real && imaginary)
    return typed("complex", Scalar(Complex{*real, *imaginary}));
  return numpyScalarFrom(object);
}

}  // namespace

Entry plainValueFrom(const pickle::Value& value, size_t maxBytes) {
  return std::visit(
      Overloaded{
          [](std::monostate none) { return typed("None", none); },
          [](bool flag) { return typed("bool", flag); },
          [](int64_t number) { return typed("int", Scalar(number)); },
          [](uint64_t number) { return typed("int", Scalar(number)); },
          [](double number) { return typed("float", Scalar(number)); },
          [&](pickle::Text text) { return typed("string", std::string(text.utf8.substr(0, maxBytes))); },
          [](pickle::Blob blob) { return typed("bytes", printable(blob.bytes, 256)); },
          [](pickle::Latin1Blob blob) { return typed("bytes", printable(blob.utf8, 256)); },
          [](const Object* object) { return fromObject(*object); },
      },
      value);
}

}  // namespace loupe
