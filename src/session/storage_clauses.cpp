#include "session/storage_clauses.h"

#include "formats/storage_classes.h"

namespace skep {
namespace {

// Hive's own classes can be recorded even if Skep cannot read them. Any other is Java code.
std::string KnownClass(const std::string& name, SourcePosition position) {
  for (const std::string_view package :
       {"org.apache.hadoop.", "org.apache.hive.", "parquet.hive."}) {
    if (name.starts_with(package)) return name;
  }
  throw Error(ErrorCode::kUnsupported, "Skep does not support the Java class '{}'", name)
      .At(position);
}

void ApplyFormatName(std::string_view name, SourcePosition position, const Settings& settings,
                     Storage& storage) {
  const std::optional<StorageClasses> classes = FindStoredAs(name);
  if (!classes) {
    throw Error(ErrorCode::kSemantic, "Unrecognized file format {}", ToUpper(name))
        .At(position)
        .Remedy(SuggestName(ToUpper(name), StoredAsNames()));
  }
  storage.input_format = classes->input_format;
  storage.output_format = classes->output_format;
  storage.serde = classes->serde;
  if (EqualsIgnoreCase(name, "rcfile")) {
    storage.serde = settings.GetString("hive.default.rcfile.serde", storage.serde);
  } else if (storage.serde == kLazySimpleSerDe) {
    storage.serde = settings.GetString("hive.default.serde", storage.serde);
  }
}

}  // namespace

Storage StorageOfFormat(std::string_view format, const Settings& settings) {
  Storage storage{.serde_parameters = {{"serialization.format", "1"}}};
  ApplyFormatName(format, {}, settings, storage);
  return storage;
}

void ApplyStorageClauses(const std::optional<sql::RowFormat>& row_format,
                         const std::optional<sql::StoredAs>& stored_as, const Settings& settings,
                         Storage& storage) {
  if (stored_as && !stored_as->handler.empty()) {
    throw Error(ErrorCode::kUnsupported, "Skep does not support the storage handler '{}' here",
                stored_as->handler)
        .At(stored_as->position);
  }
  if (stored_as && !stored_as->name.empty()) {
    ApplyFormatName(stored_as->name, stored_as->position, settings, storage);
  } else if (stored_as) {
    storage.input_format = KnownClass(stored_as->input_format, stored_as->position);
    storage.output_format = KnownClass(stored_as->output_format, stored_as->position);
    storage.serde = stored_as->serde.empty() ? std::string(kLazySimpleSerDe)
                                             : KnownClass(stored_as->serde, stored_as->position);
  }
  if (!row_format) return;
  if (!row_format->serde.empty())
    storage.serde = KnownClass(row_format->serde, row_format->position);
  SetProperties(row_format->properties, storage.serde_parameters);
}

void SetProperties(const sql::PropertyList& list, Properties& properties) {
  for (const auto& [key, value] : list) properties[key] = value;
}

}  // namespace skep
