#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/orc/stream.h"
#include "types/type.h"

namespace skep::orc_format {

// A node of the file's type tree. Its index in FileTail::columns is its column id.
struct Column {
  Type type;  // VOID for what Skep cannot read
  std::string_view refusal;
  std::vector<uint32_t> children;
};

struct StripeInfo {
  uint64_t offset = 0;
  uint64_t index_length = 0;
  uint64_t data_length = 0;
  uint64_t footer_length = 0;
  uint64_t rows = 0;
};

enum class WriterId : uint8_t { kJava, kCpp, kPresto, kGo, kTrino, kOther };

// The program that wrote a file, which decides what can be trusted in it.
struct Writer {
  WriterId id = WriterId::kJava;
  uint64_t version = 0;  // OrcFile.WriterVersion; every writer but Java's starts at 6
  std::string release;
};

// The postscript and footer, checked against each other and against the file's size.
struct FileTail {
  Compression compression;
  Writer writer;
  // The draft of ORC 2 stores short decimals as integers.
  bool is_version_2_draft = false;
  bool is_proleptic = false;
  uint64_t row_group_rows = 0;  // 0 when there is no row index
  std::vector<Column> columns;  // none in an empty file
  std::vector<StripeInfo> stripes;
  std::vector<std::string> file_statistics;  // one message per column, or none
  ByteRange stripe_statistics;
};

// What the footer may leave open.
struct TailDefaults {
  bool is_proleptic = false;
  // Gives the precision of decimals from Hive 0.11 and 0.12, which record none.
  std::span<const Field> declared;
};

FileTail ReadFileTail(const InputFile& file, const TailDefaults& defaults);

}  // namespace skep::orc_format
