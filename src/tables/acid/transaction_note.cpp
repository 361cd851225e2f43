#include "tables/acid/transaction_note.h"

#include "catalog/commit_marks.h"
#include "catalog/record.h"
#include "common/error.h"
#include "common/identity.h"
#include "common/properties.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "types/hash.h"
#include "types/number_text.h"

// A note is an empty file that is named for its transaction, and a file NAME.N for each addition.
namespace skep::acid {
namespace {

constexpr const char* kDdlTime = "transient_lastDdlTime";

std::string FolderOfNotes(Catalog& catalog) {
  return JoinPath(CommitMarks::Of(catalog).Warehouse(), ".skep/transactions");
}

std::string NameOf(int64_t id, std::string_view host) {
  return fmt::format("{}-{:08x}", id, static_cast<uint32_t>(HiveMurmur3(host)));
}

std::string Encode(const Addition& addition) {
  const Table& table = addition.table;
  std::vector<std::string> fields = {table.database,
                                     table.name,
                                     table.storage.location,
                                     std::to_string(table.create_time),
                                     std::string(Lookup(table.parameters, kDdlTime).value_or("")),
                                     addition.is_new ? "new" : "",
                                     addition.has_rows ? "rows" : ""};
  for (const PartitionValues& values : addition.partitions) fields.push_back(EncodeRecord(values));
  return EncodeRecord(fields);
}

// Nullopt if its writer died while writing it, and so before it added anything.
std::optional<Addition> Decode(std::string_view text) {
  constexpr size_t kFixedFields = 7;
  try {
    std::vector<std::string> fields;
    DecodeRecord(text, fields);
    if (fields.size() < kFixedFields) return std::nullopt;
    Addition addition{.table = {.database = fields[0],
                                .name = fields[1],
                                .create_time = ParseInteger(fields[3]).value_or(0),
                                .storage = {.location = fields[2]},
                                .parameters = {{kDdlTime, fields[4]}}},
                      .is_new = !fields[5].empty(),
                      .has_rows = !fields[6].empty()};
    for (const std::string& values : std::span(fields).subspan(kFixedFields)) {
      DecodeRecord(values, addition.partitions.emplace_back());
    }
    return addition;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

TransactionNote::TransactionNote(Catalog& catalog, std::string name)
    : catalog_(&catalog), name_(std::move(name)), path_(JoinPath(FolderOfNotes(catalog), name_)) {}

TransactionNote::TransactionNote(Catalog& catalog, int64_t id)
    : TransactionNote(catalog, NameOf(id, HostName())) {
  try {
    Create();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the metastore has a time-out too.
  }
}

void TransactionNote::Create() {
  if (!claim_) claim_ = CommitMarks::Of(*catalog_).Claim(name_);
  if (!LocalFileSystem().Stat(path_)) WriteWholeFile(path_, "");
}

std::vector<TransactionNote> TransactionNote::Abandoned(Catalog& catalog) {
  CommitMarks& marks = CommitMarks::Of(catalog);
  std::vector<TransactionNote> notes;
  for (const FileStatus& file : ListIfPresent(FolderOfNotes(catalog))) {
    const std::string_view name = BaseName(file.path);
    TransactionNote note(catalog, std::string(name.substr(0, name.find('.'))));
    if (marks.IsClaimed(note.name_)) continue;
    try {
      note.claim_ = marks.Claim(note.name_);
    } catch (const Error&) {
      continue;
    }
    // Its writer may have added some, or removed all, before it went.
    for (const FileStatus& record : ListIfPresent(FolderOfNotes(catalog))) {
      if (record.path.starts_with(note.path_ + ".")) note.records_.push_back(record.path);
    }
    if (note.records_.empty() && !LocalFileSystem().Stat(note.path_)) continue;
    notes.push_back(std::move(note));
  }
  return notes;
}

bool TransactionNote::IsOf(int64_t id, std::string_view host) const {
  return NameOf(id, host) == name_;
}

std::vector<Addition> TransactionNote::Read() const {
  std::vector<Addition> additions;
  for (const std::string& record : records_) {
    if (!LocalFileSystem().Stat(record)) continue;
    if (auto one = Decode(ReadWholeFile(record))) additions.push_back(*std::move(one));
  }
  return additions;
}

int64_t TransactionNote::written_millis() const {
  return LocalFileSystem()
      .Stat(records_.empty() ? path_ : records_[0])
      .value_or(FileStatus())
      .modified_millis;
}

void TransactionNote::Add(const Addition& addition) {
  Create();
  DirectorySyncBatch syncs;
  records_.push_back(fmt::format("{}.{:06}", path_, records_.size()));
  WriteWholeFile(records_.back(), Encode(addition));
  syncs.Flush();
}

void TransactionNote::Clear() {
  if (records_.empty()) return;
  LocalFileSystem().RemoveFiles(records_);
  records_.clear();
  SyncRemovalsFrom(ParentPath(path_));
}

void TransactionNote::Remove() {
  Clear();
  LocalFileSystem().Remove(path_);
}

}  // namespace skep::acid
