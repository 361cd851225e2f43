#include "tables/delta/table_features.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/properties.h"
#include "common/settings.h"
#include "types/number_text.h"

namespace skep::delta {
namespace {

constexpr int64_t kMillisPerDay = 86'400'000;
constexpr int64_t kMappingReaderVersion = 2;
constexpr int64_t kIdentityWriterVersion = 6;
constexpr std::string_view kFeaturePrefix = "delta.feature.";

struct Feature {
  std::string_view name;
  int64_t writer_version = kWriterFeaturesVersion;  // the first that implies it
  bool binds_readers = false;
  std::string_view property;  // which switches it on
};

// Those that Skep implements. The variant ones say only how to write columns of that type, and Skep
// refuses to write such a column.
constexpr std::array<Feature, 18> kFeatures = {{
    {.name = "appendOnly", .writer_version = 2, .property = "delta.appendOnly"},
    {.name = "invariants", .writer_version = 2},
    {.name = "checkConstraints", .writer_version = 3},
    {.name = "changeDataFeed", .writer_version = 4, .property = "delta.enableChangeDataFeed"},
    {.name = "generatedColumns", .writer_version = 4},
    {.name = "columnMapping", .writer_version = 5, .binds_readers = true},
    {.name = "deletionVectors", .binds_readers = true, .property = "delta.enableDeletionVectors"},
    {.name = "domainMetadata"},
    {.name = "inCommitTimestamp", .property = "delta.enableInCommitTimestamps"},
    {.name = "timestampNtz", .binds_readers = true},
    {.name = "typeWidening", .binds_readers = true, .property = "delta.enableTypeWidening"},
    {.name = "typeWidening-preview", .binds_readers = true},
    {.name = "v2Checkpoint", .binds_readers = true},
    {.name = "vacuumProtocolCheck", .binds_readers = true},
    {.name = "variantType", .binds_readers = true},
    {.name = "variantType-preview", .binds_readers = true},
    {.name = "variantShredding", .binds_readers = true},
    {.name = "variantShredding-preview", .binds_readers = true},
}};

const Feature& FeatureNamed(std::string_view name) {
  for (const Feature& feature : kFeatures) {
    if (EqualsIgnoreCase(feature.name, name)) return feature;
  }
  throw Error(ErrorCode::kUnsupported,
              "The Delta writer feature '{}' is not supported, so Skep cannot write the table",
              name);
}

enum class Form : uint8_t { kBoolean, kPositive, kColumnCount, kDuration, kBytes, kText, kChoice };

struct Property {
  std::string_view key;
  Form form = Form::kBoolean;
  std::string_view choices;
};

constexpr std::array<Property, 21> kProperties = {{
    {"delta.appendOnly"},
    {"delta.checkpoint.writeStatsAsJson"},
    {"delta.checkpoint.writeStatsAsStruct"},
    {"delta.checkpointInterval", Form::kPositive},
    {"delta.checkpointPolicy", Form::kChoice, "classic,v2"},
    {kMappingMode, Form::kChoice, "none,name,id"},
    {"delta.dataSkippingNumIndexedCols", Form::kColumnCount},
    {"delta.dataSkippingStatsColumns", Form::kText},
    {"delta.deletedFileRetentionDuration", Form::kDuration},
    {"delta.enableChangeDataFeed"},
    {"delta.enableDeletionVectors"},
    {"delta.enableExpiredLogCleanup"},
    {"delta.enableInCommitTimestamps"},
    {"delta.enableTypeWidening"},
    {"delta.isolationLevel", Form::kChoice, "Serializable,WriteSerializable"},
    {"delta.logRetentionDuration", Form::kDuration},
    {"delta.minReaderVersion", Form::kChoice, "1,2,3"},
    {"delta.minWriterVersion", Form::kChoice, "1,2,3,4,5,7"},
    {"delta.parquet.compression.codec", Form::kChoice,
     "uncompressed,none,snappy,gzip,lz4,lz4_raw,zstd"},
    {"delta.setTransactionRetentionDuration", Form::kDuration},
    {"delta.targetFileSize", Form::kBytes},
}};

Error BadValue(std::string_view key, std::string_view value, std::string_view expected) {
  return {ErrorCode::kInvalidSetting, "The property {} is '{}', but must be {}", key, value,
          expected};
}

const Property& PropertyNamed(std::string_view key) {
  std::vector<std::string> keys;
  for (const Property& property : kProperties) {
    if (EqualsIgnoreCase(property.key, key)) return property;
    keys.emplace_back(property.key);
  }
  throw Error(ErrorCode::kUnsupported, "Skep cannot set the Delta property {}", key)
      .Remedy(ToLower(key).starts_with(kConstraintPrefix)
                  ? "Use ALTER TABLE .. ADD CONSTRAINT or DROP CONSTRAINT."
                  : SuggestName(key, keys));
}

int64_t ParseDuration(std::string_view key, std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, int64_t>, 6> kUnits = {
      {{"week", 7 * kMillisPerDay},
       {"day", kMillisPerDay},
       {"hour", 3'600'000},
       {"minute", 60'000},
       {"second", 1'000},
       {"millisecond", 1}}};
  const std::string lower = ToLower(text);
  std::vector<std::string_view> words = SplitAt(lower, ' ');
  std::erase(words, "");
  if (!words.empty() && words[0] == "interval") words.erase(words.begin());
  int64_t millis = 0;
  bool valid = !words.empty() && words.size() % 2 == 0 && lower.find('.') == std::string::npos;
  for (size_t i = 0; valid && i < words.size(); i += 2) {
    std::string_view name = words[i + 1];
    if (name.ends_with('s')) name.remove_suffix(1);
    const auto* unit =
        std::ranges::find(kUnits, name, &std::pair<std::string_view, int64_t>::first);
    const int64_t count = ParseIntegerAs<int32_t>(words[i]).value_or(-1);
    valid = unit != kUnits.end() && count >= 0 &&
            !__builtin_add_overflow(millis, count * unit->second, &millis);
  }
  if (!valid) throw BadValue(key, text, "a time such as 'interval 7 days'");
  return millis;
}

int64_t ParseBytes(std::string_view key, std::string_view text) {
  Settings settings;
  settings.Set(std::string(key), std::string(text));
  const int64_t bytes = settings.GetBytes(key, 0);
  if (bytes <= 0) throw BadValue(key, text, "a positive size");
  return bytes;
}

// The value as other writers expect to find it.
std::string Checked(const Property& property, const std::string& value) {
  switch (property.form) {
    case Form::kBoolean:
      if (!ParseBoolean(value)) throw BadValue(property.key, value, "true or false");
      return ToLower(value);
    case Form::kPositive:
    case Form::kColumnCount: {
      const int lowest = property.form == Form::kPositive ? 1 : -1;
      const std::optional<int32_t> number = ParseIntegerAs<int32_t>(value);
      if (number < lowest || value.find('.') != std::string::npos) {
        throw BadValue(property.key, value, fmt::format("a whole number from {} up", lowest));
      }
      return value;
    }
    case Form::kDuration:
      ParseDuration(property.key, value);
      return ToLower(Trim(value)).starts_with("interval") ? value : "interval " + value;
    case Form::kBytes:
      return std::to_string(ParseBytes(property.key, value));
    case Form::kChoice:
      for (const std::string_view choice : SplitAt(property.choices, ',')) {
        if (EqualsIgnoreCase(choice, value)) return std::string(choice);
      }
      throw BadValue(property.key, value,
                     fmt::format("one of {}", fmt::join(SplitAt(property.choices, ','), ", ")));
    case Form::kText:
      break;
  }
  return value;
}

int64_t TakeVersion(Properties& configuration, const std::string& key) {
  const auto entry = configuration.extract(key);
  return entry ? ParseInteger(entry.mapped()).value_or(1) : 1;
}

// Those that the properties switch on or ask for. Returns whether any were asked for by name.
bool TakeFeatures(Properties& configuration, std::vector<std::string>& features) {
  for (const Feature& feature : kFeatures) {
    if (!feature.property.empty() && IsTrue(configuration, feature.property)) {
      features.emplace_back(feature.name);
    }
  }
  if (Lookup(configuration, "delta.checkpointPolicy") == "v2")
    features.emplace_back("v2Checkpoint");
  if (Lookup(configuration, kMappingMode).value_or("none") != "none") {
    features.emplace_back("columnMapping");
  }
  for (const auto& [key, value] : configuration) {
    if (key.starts_with(kConstraintPrefix)) features.emplace_back("checkConstraints");
    if (key.starts_with(kFeaturePrefix)) features.push_back(key.substr(kFeaturePrefix.size()));
  }
  return std::erase_if(configuration, [](const auto& entry) {
           return entry.first.starts_with(kFeaturePrefix);
         }) > 0;
}

}  // namespace

std::vector<std::string> WriterFeatures(const Protocol& protocol) {
  if (protocol.writer_version >= kWriterFeaturesVersion) return protocol.writer_features;
  std::vector<std::string> names;
  for (const Feature& feature : kFeatures) {
    // Writer version 5 with reader version 1 has no column mapping, as readers would not follow it.
    if (feature.writer_version <= protocol.writer_version &&
        (!feature.binds_readers || protocol.reader_version >= kMappingReaderVersion)) {
      names.emplace_back(feature.name);
    }
  }
  if (protocol.writer_version == kIdentityWriterVersion) names.emplace_back("identityColumns");
  return names;
}

bool Supports(const Protocol& protocol, std::string_view feature) {
  return std::ranges::count(WriterFeatures(protocol), feature) > 0;
}

bool IsActive(const Protocol& protocol, const Metadata& metadata, std::string_view feature) {
  return IsTrue(metadata.configuration, FeatureNamed(feature).property) &&
         Supports(protocol, feature);
}

void RequireWritableProtocol(const Protocol& protocol) {
  if (protocol.writer_version < 1 || protocol.writer_version > kWriterFeaturesVersion) {
    throw Error(ErrorCode::kUnsupported,
                "The Delta table needs writer version {}, and Skep writes versions 1 to {}",
                protocol.writer_version, kWriterFeaturesVersion);
  }
  for (const std::string& name : WriterFeatures(protocol)) FeatureNamed(name);
  for (const std::string& name : protocol.writer_features) FeatureNamed(name);
}

Protocol ProtocolFor(const Protocol& current, Metadata& metadata,
                     std::vector<std::string> features) {
  const bool is_new = current.writer_version == 0;
  const bool named = TakeFeatures(metadata.configuration, features);
  Protocol protocol = current;
  const auto raise = [](int64_t& version, int64_t least) { version = std::max(version, least); };
  raise(protocol.reader_version, TakeVersion(metadata.configuration, "delta.minReaderVersion"));
  raise(protocol.writer_version, TakeVersion(metadata.configuration, "delta.minWriterVersion"));
  if (is_new) raise(protocol.writer_version, 2);
  if (named || protocol.reader_version == kReaderFeaturesVersion) {
    protocol.writer_version = kWriterFeaturesVersion;
  }
  std::erase_if(features, [&](const std::string& name) {
    return Supports(current, name) ||
           (name == "typeWidening" && Supports(current, "typeWidening-preview"));
  });
  for (const std::string& name : features) {
    const Feature& feature = FeatureNamed(name);
    raise(protocol.writer_version, feature.writer_version);
    if (!feature.binds_readers) continue;
    raise(protocol.reader_version,
          feature.name == "columnMapping" ? kMappingReaderVersion : kReaderFeaturesVersion);
  }
  if (protocol.writer_version < kWriterFeaturesVersion ||
      (protocol == current && features.empty())) {
    return protocol;
  }
  // Older versions of the table may have used any feature that its protocol implied.
  protocol.writer_features = WriterFeatures(current);
  const auto add = [](std::vector<std::string>& list, std::string_view name) {
    if (std::ranges::count(list, name) == 0) list.emplace_back(name);
  };
  for (const std::string& name : features) add(protocol.writer_features, FeatureNamed(name).name);
  for (const std::string& name : protocol.writer_features) {
    if (protocol.reader_version == kReaderFeaturesVersion && FeatureNamed(name).binds_readers) {
      add(protocol.reader_features, name);
    }
  }
  return protocol;
}

void SetProperty(std::string_view key, const std::string& value, Properties& configuration) {
  const std::string lower = ToLower(key);
  if (lower.starts_with(kFeaturePrefix)) {
    const Feature& feature = FeatureNamed(key.substr(kFeaturePrefix.size()));
    configuration[fmt::format("{}{}", kFeaturePrefix, feature.name)] =
        Checked({key, Form::kChoice, "supported,enabled"}, value);
  } else if (lower.starts_with("delta.")) {
    const Property& property = PropertyNamed(key);
    configuration[std::string(property.key)] = Checked(property, value);
  } else {
    configuration[std::string(key)] = value;
  }
}

bool UnsetProperty(std::string_view key, Properties& configuration) {
  if (ToLower(key).starts_with("delta.")) key = PropertyNamed(key).key;
  return configuration.erase(std::string(key)) > 0;
}

std::optional<int64_t> DurationProperty(const Properties& configuration, std::string_view key) {
  const auto text = Lookup(configuration, key);
  return text ? std::optional(ParseDuration(key, *text)) : std::nullopt;
}

int64_t FileRetentionMillis(const Properties& configuration) {
  return DurationProperty(configuration, "delta.deletedFileRetentionDuration")
      .value_or(7 * kMillisPerDay);
}

int64_t TargetFileBytes(const Properties& configuration) {
  constexpr std::string_view kKey = "delta.targetFileSize";
  return ParseBytes(kKey, Lookup(configuration, kKey).value_or("256m"));
}

}  // namespace skep::delta
