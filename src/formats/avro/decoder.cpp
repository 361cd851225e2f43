#include "formats/avro/decoder.h"

#include <algorithm>

#include "formats/avro/scalar_decoder.h"
#include "formats/buffer_pool.h"
#include "formats/map_keys.h"

namespace skep::avro_format {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::StructVector;

bool IsNull(Cell cell) { return cell.data() == nullptr; }

void MarkNulls(std::span<const Cell> cells, Vector& out) {
  auto& validity = FlatVector::ValidityMutable(out);
  for (size_t row = 0; row < cells.size(); ++row) {
    if (IsNull(cells[row])) validity.SetInvalid(row);
  }
  FlatVector::SetSize(out, cells.size());
}

void SetAllNull(size_t count, Vector& out) {
  for (size_t row = 0; row < count; ++row) FlatVector::SetNull(out, row, true);
  FlatVector::SetSize(out, count);
}

// Takes only NULLs.
Decoder Failing(std::string reason) {
  return [reason = std::move(reason)](std::span<Cell> cells, Vector& out) {
    if (!std::ranges::all_of(cells, IsNull)) throw Error(ErrorCode::kSchemaMismatch, "{}", reason);
    SetAllNull(cells.size(), out);
  };
}

// By its name, then by an alias, and then without case, as other formats match.
std::optional<size_t> FindSource(const Node& writer, const RecordField& field) {
  const auto exactly = [&](const std::string& name) -> std::optional<size_t> {
    const auto found = std::ranges::find(writer.fields, name, &RecordField::name);
    if (found == writer.fields.end()) return std::nullopt;
    return found - writer.fields.begin();
  };
  if (const auto source = exactly(field.name)) return source;
  for (const std::string& alias : field.aliases) {
    if (const auto source = exactly(alias)) return source;
  }
  return writer.type.FindField(field.name);
}

// How well a branch of the reader's union suits a value of the writer's; 0 if it does not.
int Affinity(const Node& writer, const Node& reader) {
  const auto short_name = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  const auto is_number = [](Kind kind) { return kind >= Kind::kInt && kind <= Kind::kDouble; };
  const auto is_bytes = [](Kind kind) { return kind >= Kind::kBytes && kind <= Kind::kEnum; };
  if (writer.kind == reader.kind) {
    if (writer.full_name == reader.full_name) return 6;
    if (short_name(writer.full_name) == short_name(reader.full_name)) return 5;
    const bool has_fields = std::ranges::all_of(reader.fields, [&](const RecordField& field) {
      return FindSource(writer, field).has_value();
    });
    return has_fields ? 4 : 3;
  }
  if (is_bytes(writer.kind) && is_bytes(reader.kind)) return writer.type == reader.type ? 2 : 1;
  return is_number(writer.kind) && is_number(reader.kind) && writer.kind < reader.kind ? 1 : 0;
}

// Some branches of the writer's union, whose values all go to one vector.
struct BranchGroup {
  Type type;
  std::vector<std::pair<size_t, Decoder>> decoders;

  void Decode(std::span<const Cell> cells, std::span<const size_t> branches, Vector& out) const {
    std::vector<Cell> own(cells.size());
    const auto decode = [&](const std::pair<size_t, Decoder>& branch, Vector& into) {
      for (size_t row = 0; row < cells.size(); ++row) {
        own[row] = branches[row] == branch.first ? cells[row] : Cell();
      }
      branch.second(own, into);
    };
    if (decoders.size() == 1) return decode(decoders[0], out);
    std::vector<Value> merged(cells.size());
    std::vector<Value> values;
    for (const auto& branch : decoders) {
      Vector part(PhysicalType(type), std::max<size_t>(cells.size(), 1));
      decode(branch, part);
      ReadValues(part, type, cells.size(), values);
      for (size_t row = 0; row < cells.size(); ++row) {
        if (branches[row] == branch.first) merged[row] = std::move(values[row]);
      }
    }
    for (size_t row = 0; row < cells.size(); ++row) WriteValue(merged[row], type, row, out);
    FlatVector::SetSize(out, cells.size());
  }
};

// Takes the branch off a cell, which becomes NULL if that is the null branch.
size_t TakeBranch(const Node& writer, Cell& cell) {
  if (IsNull(cell)) return 0;
  Input input(cell);
  const size_t branch = writer.kind == Kind::kUnion ? input.Index(writer.children.size()) : 0;
  const Node& value = writer.kind == Kind::kUnion ? *writer.children[branch] : writer;
  cell = value.kind == Kind::kNull ? Cell() : input.rest();
  return branch;
}

// Makes the decoders of one field, whose name is for errors.
class Resolver {
 public:
  Resolver(std::string_view name, const DecoderContext& context) : name_(name), context_(context) {}

  Decoder Resolve(const Node& writer, const Node& reader, const Type& wanted) const {
    const std::vector<const Node*> from = writer.Members();
    const std::vector<const Node*> to = reader.Members();
    if (from.empty() || to.empty()) {
      return [](std::span<Cell> cells, Vector& out) { SetAllNull(cells.size(), out); };
    }
    if (from.size() > 1 || wanted.Is(TypeKind::kUnion)) return Unions(writer, to, wanted);
    Decoder decode = Values(*from[0], *to[0], wanted);
    if (writer.kind != Kind::kUnion) return decode;
    return [&writer, decode = std::move(decode)](std::span<Cell> cells, Vector& out) {
      for (Cell& cell : cells) TakeBranch(writer, cell);
      decode(cells, out);
    };
  }

 private:
  // Neither node is a union.
  Decoder Values(const Node& writer, const Node& reader, const Type& wanted) const {
    Decoder decode;
    if (!wanted.IsNested()) {
      decode = ScalarDecoder(writer, reader, context_);
    } else if (writer.kind == reader.kind) {
      decode = writer.kind == Kind::kRecord ? Records(writer, reader, wanted)
                                            : Lists(writer, reader, wanted);
    }
    if (decode) return decode;
    return Failing(
        fmt::format("'{}' is {} in the table but {} in the file", name_, reader.type, writer.type));
  }

  Decoder Records(const Node& writer, const Node& reader, const Type& wanted) const {
    std::vector<FieldDecoder> fields;
    size_t position = 0;
    for (const Field& field : wanted.children()) {
      while (reader.fields.at(position).name != field.name) ++position;
      fields.push_back(ResolveField(writer, reader, position++, field.type, context_));
    }
    return [&writer, fields = std::move(fields)](std::span<Cell> cells, Vector& out) {
      std::vector<std::vector<Cell>> stored(writer.fields.size());
      for (const FieldDecoder& field : fields) {
        if (field.source) stored[*field.source].resize(cells.size());
      }
      Walker walker;
      for (size_t row = 0; row < cells.size(); ++row) {
        Input input(cells[row]);
        for (size_t i = 0; i < stored.size() && !IsNull(cells[row]); ++i) {
          const Cell cell = walker.Take(*writer.children[i], input);
          if (!stored[i].empty()) stored[i][row] = cell;
        }
      }
      MarkNulls(cells, out);
      std::vector<Cell> own(cells.size());
      for (size_t i = 0; i < fields.size(); ++i) {
        const FieldDecoder& field = fields[i];
        for (size_t row = 0; row < cells.size(); ++row) {
          own[row] = field.source         ? stored[*field.source][row]
                     : IsNull(cells[row]) ? Cell()
                                          : field.default_value;
        }
        field.decode(own, StructVector::GetEntries(out)[i]);
      }
    };
  }

  // Arrays and maps.
  Decoder Lists(const Node& writer, const Node& reader, const Type& wanted) const {
    static const Node kKey{.kind = Kind::kString, .type = TypeKind::kString};
    const bool is_map = writer.kind == Kind::kMap;
    return [is_map, &item = *writer.children[0], decode_keys = ScalarDecoder(kKey, kKey, context_),
            decode_items =
                Resolve(*writer.children[0], *reader.children[0], wanted.children().back().type)](
               std::span<Cell> cells, Vector& out) {
      auto* lists = FlatVector::GetDataMutable<duckdb::list_entry_t>(out);
      std::vector<Cell> keys;
      std::vector<Cell> items;
      Walker walker;
      for (size_t row = 0; row < cells.size(); ++row) {
        const size_t first = items.size();
        Input input(cells[row]);
        while (uint64_t count = IsNull(cells[row]) ? 0 : input.ItemCount()) {
          for (; count > 0; --count) {
            if (is_map) keys.push_back(walker.Take(kKey, input));
            items.push_back(walker.Take(item, input));
          }
        }
        lists[row] = {first, items.size() - first};
      }
      MarkNulls(cells, out);
      ListVector::Reserve(out, items.size());
      Vector& child = ListVector::GetChildMutable(out);
      if (is_map) decode_keys(keys, StructVector::GetEntries(child)[0]);
      decode_items(items, is_map ? StructVector::GetEntries(child)[1] : child);
      ListVector::SetListSize(out, items.size());
      if (is_map) MergeRepeatedKeys(kKey.type, out);
    };
  }

  // Sends each of the writer's branches to the member that suits it best.
  Decoder Unions(const Node& writer, const std::vector<const Node*>& members,
                 const Type& wanted) const {
    const bool is_union = wanted.Is(TypeKind::kUnion);
    std::vector<BranchGroup> groups;
    for (size_t i = 0; i < members.size(); ++i)
      groups.push_back({is_union ? wanted.child(i) : wanted});
    std::vector<int8_t> tags;
    for (const Node* branch : writer.Branches()) {
      const auto best = std::ranges::max_element(
          members, {}, [&](const Node* member) { return Affinity(*branch, *member); });
      BranchGroup& group = groups[best - members.begin()];
      if (branch->kind != Kind::kNull) {
        group.decoders.emplace_back(tags.size(), Values(*branch, **best, group.type));
      }
      tags.push_back(static_cast<int8_t>(best - members.begin()));
    }
    return [&writer, is_union, groups = std::move(groups), tags = std::move(tags)](
               std::span<Cell> cells, Vector& out) {
      std::vector<size_t> branches(cells.size());
      for (size_t row = 0; row < cells.size(); ++row)
        branches[row] = TakeBranch(writer, cells[row]);
      if (!is_union) return groups[0].Decode(cells, branches, out);
      auto& vectors = StructVector::GetEntries(out);
      std::ranges::transform(branches, FlatVector::GetDataMutable<int8_t>(vectors[0]),
                             [&](size_t branch) { return tags[branch]; });
      MarkNulls(cells, out);
      MarkNulls(cells, vectors[0]);
      for (size_t i = 0; i < groups.size(); ++i) groups[i].Decode(cells, branches, vectors[i + 1]);
    };
  }

  std::string_view name_;
  const DecoderContext& context_;
};

}  // namespace

FieldDecoder ResolveField(const Node& writer, const Node& reader, size_t field, const Type& wanted,
                          const DecoderContext& context) {
  const RecordField& definition = reader.fields[field];
  const Node& node = *reader.children[field];
  const Resolver resolver(definition.name, context);
  if (const auto source = &writer == &reader ? field : FindSource(writer, definition)) {
    return {.source = source, .decode = resolver.Resolve(*writer.children[*source], node, wanted)};
  }
  if (const auto& value = definition.padded_default) {
    return {.default_value = Cell(value->data(), value->size() - kBufferPadding),
            .decode = resolver.Resolve(node, node, wanted)};
  }
  return {.default_value = "",
          .decode = Failing(fmt::format(
              "The file lacks the field '{}', and the table's Avro schema gives it no default",
              definition.name))};
}

}  // namespace skep::avro_format
