#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"

namespace skep::acid {

// What a Hive metastore is given ahead of a transaction's commit, and keeps after its abort.
struct Addition {
  Table table;          // once read back, it has only its names, location and times
  bool is_new = false;  // the table itself
  std::vector<PartitionValues> partitions;
  bool has_rows = false;
};

// Tells the next statement in the warehouse of a transaction on a Hive metastore, in case this
// process dies. Others leave it alone while it lives; its files stay until Remove.
class TransactionNote {
 public:
  // Of one that has just been opened. It needs no warehouse that can be written until Add.
  TransactionNote(Catalog& catalog, int64_t id);
  // Those whose writers have gone.
  static std::vector<TransactionNote> Abandoned(Catalog& catalog);

  // Whether it is the note of this transaction, and not of one that had its id in a metastore that
  // has been replaced.
  bool IsOf(int64_t id, std::string_view host) const;
  bool has_additions() const { return !records_.empty(); }
  std::vector<Addition> Read() const;
  int64_t written_millis() const;

  // Durable on return.
  void Add(const Addition& addition);
  // Forgets the additions.
  void Clear();
  void Remove();

 private:
  TransactionNote(Catalog& catalog, std::string name);
  void Create();

  Catalog* catalog_;
  std::string name_;
  std::string path_;
  std::shared_ptr<void> claim_;
  std::vector<std::string> records_;  // the paths of its additions
};

}  // namespace skep::acid
