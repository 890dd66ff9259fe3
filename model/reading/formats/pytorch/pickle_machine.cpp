#include "model/base/tensor/error.h"
#include "model/base/tensor/limits.h"
#include "model/base/text/text.h"
#include "model/reading/formats/pytorch/pickle.h"
#include "model/reading/formats/pytorch/pickle_opcodes.h"

namespace loupe::pickle {

/// Pickle's stack machine, with every call replaced by a record of it.
class Heap::Machine {
public:
  Machine(Heap& heap, ByteReader& reader) : heap_(heap), reader_(reader) {}

  Value run() {
    for (Op op = reader_.read<Op>(); op != Op::Stop; op = reader_.read<Op>()) {
      limits::kPickleSteps.enforce(++heap_.steps_);
      if (!pushLiteral(op) && !buildObject(op) && !moveValues(op))
        throw damaged(fmt::format("the unknown opcode {}", static_cast<int>(op)));
    }
    return pop();
  }

private:
  bool pushLiteral(Op op) {
    switch (op) {
      case Op::None: push({}); break;
      case Op::NewTrue: push(true); break;
      case Op::NewFalse: push(false); break;
      case Op::BinInt: push(int64_t{reader_.read<int32_t>()}); break;
      case Op::BinInt1: push(int64_t{reader_.read<uint8_t>()}); break;
      case Op::BinInt2: push(int64_t{reader_.read<uint16_t>()}); break;
      case Op::Long1: push(binaryInteger(counted<uint8_t>())); break;
      case Op::Long4: push(binaryInteger(counted<uint32_t>())); break;
      case Op::Int:
      case Op::Long: push(decimalInteger(line())); break;
      case Op::BinFloat: push(loadNumber<double>(reader_.take(8).data(), true)); break;
      case Op::Float: push(numberOnLine<double>()); break;
      case Op::String:
      case Op::Unicode: push(Text{line()}); break;
      case Op::ShortBinString:
      case Op::ShortBinUnicode: push(Text{counted<uint8_t>()}); break;
      case Op::BinString:
      case Op::BinUnicode: push(Text{counted<uint32_t>()}); break;
      case Op::BinUnicode8: push(Text{counted<uint64_t>()}); break;
      case Op::ShortBinBytes: push(Blob{counted<uint8_t>()}); break;
      case Op::BinBytes: push(Blob{counted<uint32_t>()}); break;
      case Op::BinBytes8:
      case Op::ByteArray8: push(Blob{counted<uint64_t>()}); break;
      case Op::Global: push(globalOnLines()); break;
      case Op::Ext1: push(global("copyreg", fmt::format("extension_{}", reader_.read<uint8_t>()))); break;
      case Op::Ext2: push(global("copyreg", fmt::format("extension_{}", reader_.read<uint16_t>()))); break;
      case Op::Ext4: push(global("copyreg", fmt::format("extension_{}", reader_.read<int32_t>()))); break;
      case Op::NextBuffer:
        throw Error("its pickle keeps data in out-of-band buffers, which are not in the file");
      default: return false;
    }
    return true;
  }

  bool buildObject(Op op) {
    switch (op) {
      case Op::EmptyTuple:
      case Op::EmptyList:
      case Op::EmptySet: push(make(Kind::Sequence)); break;
      case Op::EmptyDict: push(collect(Kind::Dict, 0)); break;
      case Op::Tuple1: push(collect(Kind::Sequence, 1)); break;
      case Op::Tuple2: push(collect(Kind::Sequence, 2)); break;
      case Op::Tuple3: push(collect(Kind::Sequence, 3)); break;
      case Op::Tuple:
      case Op::List:
      case Op::FrozenSet: push(collect(Kind::Sequence, popMark())); break;
      case Op::Dict: push(collect(Kind::Dict, popMark())); break;
      case Op::Append: extend(1, false); break;
      case Op::Appends:
      case Op::AddItems: extend(popMark(), false); break;
      case Op::SetItem: extend(2, true); break;
      case Op::SetItems: extend(popMark(), true); break;
      case Op::StackGlobal: pushStackGlobal(); break;
      case Op::NewObjEx: pop(); [[fallthrough]];
      case Op::Reduce:
      case Op::NewObj: call(pop()); break;
      case Op::Obj: call(collect(Kind::Sequence, popMark() - 1)); break;
      case Op::Inst: push(instance(globalOnLines(), collect(Kind::Sequence, popMark()))); break;
      case Op::Build: setState(pop()); break;
      case Op::PersId: push(persistent(Text{line()})); break;
      case Op::BinPersId: push(persistent(pop())); break;
      default: return false;
    }
    return true;
  }

  bool moveValues(Op op) {
    switch (op) {
      case Op::Proto: reader_.take(1); break;
      case Op::Frame: reader_.take(8); break;
      case Op::ReadOnlyBuffer: break;
      case Op::Mark: pushMark(); break;
      case Op::Pop: popValueOrMark(); break;
      case Op::PopMark: stack_.resize(stack_.size() - popMark()); break;
      case Op::Dup: push(top()); break;
      case Op::Memoize: remember(memo_.size()); break;
      case Op::BinPut: remember(reader_.read<uint8_t>()); break;
      case Op::LongBinPut: remember(reader_.read<uint32_t>()); break;
      case Op::Put: remember(numberOnLine<uint32_t>()); break;
      case Op::BinGet: recall(reader_.read<uint8_t>()); break;
      case Op::LongBinGet: recall(reader_.read<uint32_t>()); break;
      case Op::Get: recall(numberOnLine<uint32_t>()); break;
      default: return false;
    }
    return true;
  }

  Error damaged(std::string_view cause) const {
    return Error{fmt::format("its pickle is damaged: {} at byte {}", cause, reader_.position())};
  }

  void charge(uint64_t bytes) { limits::kPickleBytes.enforce(heap_.bytes_ += bytes); }

  template <class Length>
  std::string_view counted() {
    return asText(reader_.take(reader_.read<Length>()));
  }

  std::string_view line() {
    const std::string_view text = reader_.takeLine();
    charge(text.size());
    return text;
  }

  template <class Number>
  Number numberOnLine() {
    const auto number = parseNumber<Number>(line());
    if (!number) throw damaged("a malformed number");
    return *number;
  }

  static Value decimalInteger(std::string_view digits) {
    if (digits == "00" || digits == "01") return digits == "01";
    if (digits.ends_with('L')) digits.remove_suffix(1);
    if (const auto number = parseNumber<int64_t>(digits)) return *number;
    if (const auto number = parseNumber<uint64_t>(digits)) return *number;
    return Text{digits};
  }

  /// Two's complement of any width. What is wider than 64 bits becomes hexadecimal text.
  Value binaryInteger(std::string_view bytes) {
    const bool negative = !bytes.empty() && static_cast<uint8_t>(bytes.back()) >= 0x80;
    uint64_t low = negative ? ~uint64_t{0} : 0;
    std::memcpy(&low, bytes.data(), std::min(bytes.size(), sizeof low));
    if (bytes.size() <= sizeof low) return static_cast<int64_t>(low);
    if (bytes.size() == sizeof low + 1 && bytes.back() == 0) return low;
    charge(sizeof(std::string) + 4 * bytes.size());
    std::string& hex = heap_.texts_.emplace_back(negative ? "two's complement 0x" : "0x");
    for (size_t nibble = 2 * bytes.size(); nibble-- > 0;)
      hex += "0123456789abcdef"[asBytes(bytes)[nibble / 2] >> (nibble % 2 * 4) & 15];
    return Text{hex};
  }

  void push(Value value) {
    if (stack_.size() == deepest_) {
      ++deepest_;
      charge(sizeof(Value));
    }
    stack_.push_back(value);
  }

  void require(size_t count) const {
    if (count > stack_.size() - (marks_.empty() ? 0 : marks_.back())) throw damaged("an empty stack");
  }

  const Value& top() const {
    require(1);
    return stack_.back();
  }

  Value pop() {
    const Value value = top();
    stack_.pop_back();
    return value;
  }

  void pushMark() {
    marks_.push_back(stack_.size());
    limits::kPickleMarks.enforce(marks_.size());
  }

  /// Returns how many values lie above the mark.
  size_t popMark() {
    if (marks_.empty()) throw damaged("a missing mark");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  void popValueOrMark() {
    if (!marks_.empty() && marks_.back() == stack_.size())
      popMark();
    else
      pop();
  }

  void remember(size_t slot) {
    if (slot >= memo_.size()) {
      charge((slot + 1 - memo_.size()) * sizeof(Value));
      memo_.resize(slot + 1);
    }
    memo_[slot] = top();
  }

  void recall(size_t slot) {
    if (slot >= memo_.size()) throw damaged("a reference to nothing");
    push(memo_[slot]);
  }

  Object* make(Kind kind) {
    charge(sizeof(Object));
    Object& object = heap_.objects_.emplace_back();
    object.kind = kind;
    return &object;
  }

  void moveTopInto(Object& object, size_t count, bool asPairs) {
    require(count);
    if ((asPairs && count % 2 != 0) || (!object.items.empty() && object.itemsArePairs != asPairs))
      throw damaged("keys without values");
    object.itemsArePairs = asPairs;
    if (const size_t needed = object.items.size() + count; needed > object.items.capacity()) {
      const size_t capacity = std::max(needed, object.items.capacity() * 2);
      charge(capacity * sizeof(Value));
      object.items.reserve(capacity);
    }
    const auto first = stack_.end() - static_cast<ptrdiff_t>(count);
    object.items.insert(object.items.end(), first, stack_.end());
    stack_.erase(first, stack_.end());
  }

  Object* collect(Kind kind, size_t count) {
    Object* object = make(kind);
    moveTopInto(*object, count, kind == Kind::Dict);
    return object;
  }

  void extend(size_t count, bool asPairs) {
    require(count + 1);
    const auto* target = std::get_if<Object*>(&stack_[stack_.size() - count - 1]);
    if (!target) throw damaged("items for something that holds none");
    moveTopInto(**target, count, asPairs);
  }

  Object* global(std::string_view module, std::string_view name) {
    constexpr limits::Limit kGlobalName{1'000, "bytes in the name of a pickle global"};
    kGlobalName.enforce(module.size() + name.size());
    if (module == "__builtin__") module = "builtins";
    if (module == "copy_reg") module = "copyreg";
    Object* object = make(Kind::Global);
    object->name = *heap_.globals_.insert(fmt::format("{}.{}", module, name)).first;
    limits::kPickleGlobals.enforce(heap_.globals_.size());
    return object;
  }

  Object* globalOnLines() {
    const std::string_view module = line();
    return global(module, line());
  }

  void pushStackGlobal() {
    const Value name = pop();
    const Value module = pop();
    push(global(textOf(module), textOf(name)));
  }

  Value instance(const Value& callee, const Value& arguments) {
    const Object* function = asObject(callee, Kind::Global);
    const std::string_view name = function ? function->name : "";
    const Value& first = itemAt(itemsOf(arguments), 0);
    if (name == "_codecs.encode" && textOf(itemAt(itemsOf(arguments), 1)) == "latin1")
      return Latin1Blob{textOf(first)};
    if (name == "builtins.bytes" || name == "builtins.bytearray") return first.index() == 0 ? Blob{} : first;
    Object* object = make(Kind::Instance);
    object->name = name;
    object->arguments = asObject(arguments, Kind::Sequence);
    return object;
  }

  void call(const Value& arguments) { push(instance(pop(), arguments)); }

  void setState(const Value& state) {
    if (const auto* target = std::get_if<Object*>(&top())) (*target)->state = state;
  }

  Object* persistent(const Value& id) {
    Object* object = make(Kind::Persistent);
    object->arguments = asObject(id, Kind::Sequence);
    heap_.persistentIds_.push_back(object);
    return object;
  }

  Heap& heap_;
  ByteReader& reader_;
  std::deque<Value> stack_;
  std::deque<Value> memo_;
  std::vector<size_t> marks_;
  size_t deepest_ = 0;
};

Value Heap::load(ByteReader& reader) {
  return Machine(*this, reader).run();
}

}  // namespace loupe::pickle
