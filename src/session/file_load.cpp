#include "session/file_load.h"

#include "tables/acid/acid_table.h"

namespace skep {

FileLoad::FileLoad(const Table& table, ChangeRequest::Kind kind,
                   std::vector<std::string> partition_values, const Environment& environment)
    : table_(table) {
  if (IsAcidTable(table)) {
    acid_ = std::make_unique<AcidChange>(table, ChangeRequest{kind, std::move(partition_values)},
                                         environment.catalog, environment.transaction,
                                         environment.settings);
    return;
  }
  plain_ = std::make_unique<TableWrite>(table, WriteModeOf(kind), environment.catalog,
                                        environment.settings);
  plain_->FixPartitionValues(std::move(partition_values));
}

void FileLoad::AddFile(const std::vector<std::string>& values, const std::string& path,
                       bool will_be_removed) {
  RequireLoadable(table_, path);
  files().AddFile(values, path, will_be_removed);
}

void FileLoad::Commit() { acid_ ? acid_->Commit() : plain_->Commit(); }

}  // namespace skep
