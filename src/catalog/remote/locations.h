#pragma once

#include "catalog/remote/change.h"

namespace skep::remote {

// Catalog::ListUses on a metastore, which cannot be searched by location. It keeps what it reads.
//
// While a metastore has up to kLimit tables it looks at them all, and otherwise only at those in
// the databases around the path, or, if they are still too many, at those named like its folders.
// It looks at all partitions if they are as few, and otherwise only at those of tables around the
// path, of which it takes more than kLimit to be where their names say.
class LocationIndex {
 public:
  static constexpr size_t kLimit = 2000;
  static constexpr size_t kPartitionedLimit = 100;  // tables, each of which costs two calls

  explicit LocationIndex(Client& client) : client_(client) {}

  // As it will be after the change.
  std::vector<LocationUse> ListUses(std::string_view path, const Change& change);
  // Of all tables if they are few, and otherwise of those that it has looked at.
  const std::vector<Link>& ListLinks();

 private:
  using Name = std::pair<std::string, std::string>;

  struct KnownTable {
    Table table;
    bool has_partitions = false;
    std::multimap<std::string, PartitionValues, std::less<>> partitions;  // by location
  };

  void ReadNames();
  void ReadTablesNear(std::string_view path);
  void ReadPartitions(KnownTable& known, std::span<const PartitionValues> all);
  void ReadFewPartitions();

  Client& client_;
  std::optional<std::vector<Database>> databases_;
  std::map<std::string, std::set<std::string>> unread_;
  size_t table_count_ = 0;
  bool has_counted_ = false;  // the partitions
  std::map<Name, KnownTable> tables_;
  std::optional<std::vector<Link>> links_;
};

}  // namespace skep::remote
