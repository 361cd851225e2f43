#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/hadoop_codec.h"
#include "formats/row_file.h"
#include "formats/writable.h"

// What SequenceFiles and RCFiles share: a header, and then records with a marker here and there
// between them, by which a reader finds its way in from the middle of the file.
namespace skep {

struct SyncedHeader {
  // Both are empty in an RCFile that has its own signature.
  std::string key_class;
  std::string value_class;
  HadoopCodec codec = HadoopCodec::kNone;
  bool in_blocks = false;
  Properties metadata;
  std::string marker;  // with the four bytes that announce it
  int64_t size = 0;

  bool IsRcFile() const { return key_class.empty() || key_class.ends_with("RCFile$KeyBuffer"); }
};

inline constexpr size_t kMarkerBytes = 16;

std::string RandomMarker();

// Gives the header a random marker, and returns its bytes.
std::string EncodeHeader(SyncedHeader& header);

// The records after those markers that start in one section; the first also has those before any.
class SyncedInput {
 public:
  // The file's records start at `first`. The marker must outlive this.
  SyncedInput(std::shared_ptr<const InputFile> file, std::string_view marker, int64_t first,
              int64_t begin, int64_t end);

  // Moves past a marker, if one is next, and says whether the section has another record.
  bool AtRecord();
  // The same, where a marker must be next.
  bool PassMarker();
  // Valid until the next call. These throw kCorruptFile at the end of the file.
  std::string_view Take(size_t count);
  size_t Length();
  size_t Count();
  void Skip(size_t count);
  // Fewer bytes at the end of the file.
  std::string_view Peek(size_t count);
  int64_t position() const { return position_; }

 private:
  std::shared_ptr<const InputFile> file_;
  std::string_view marker_;
  int64_t position_;
  int64_t end_;
  std::string buffer_;
  int64_t buffer_offset_ = 0;
};

class SyncedFileReader : public RowFileReader {
 protected:
  SyncedFileReader(std::shared_ptr<const InputFile> input, const FormatOptions& options,
                   bool rc_file);

  const SyncedHeader& header() const { return header_; }
  SyncedInput InputOf(size_t section) const;

 private:
  SyncedHeader header_;
};

}  // namespace skep
