#include "server/hs2/fetch_reply.h"

#include "rpc/transports.h"
#include "server/hs2/column_types.h"

namespace skep::server {
namespace {

using apache::thrift::protocol::TProtocol;
using apache::thrift::protocol::TType;

// The binary protocol sends no names, and marks the end of nothing but a struct.
void Field(int16_t number, TType type, TProtocol& out) { out.writeFieldBegin("", type, number); }

// Low bit first.
std::string NullBitmap(std::span<const PageSlice> slices, size_t column, size_t rows) {
  std::string bitmap((rows + 7) / 8, '\0');
  size_t at = 0;
  for (const PageSlice& slice : slices) {
    const std::string& nulls = slice.page->columns[column].nulls;
    for (size_t row = nulls.find('\1', slice.begin); row < slice.end; ++row) {
      const size_t bit = at + (row - slice.begin);
      bitmap[bit / 8] = static_cast<char>(bitmap[bit / 8] | nulls[row] << (bit % 8));
    }
    at += slice.end - slice.begin;
  }
  return bitmap;
}

void WriteColumn(const Operation::Batch& batch, size_t column, size_t rows, TProtocol& out) {
  // In the order of Wire.
  static constexpr TType kItems[] = {TType::T_BOOL,   TType::T_BYTE,  TType::T_I16,
                                     TType::T_I32,    TType::T_I64,   TType::T_DOUBLE,
                                     TType::T_STRING, TType::T_STRING};
  const auto wire = static_cast<int16_t>(ClientTypeOf(batch.columns[column].type).wire);
  Field(wire, TType::T_STRUCT, out);
  Field(1, TType::T_LIST, out);
  out.writeListBegin(kItems[wire - 1], rows);
  for (const PageSlice& slice : batch.slices) {
    rpc::WriteBytes(*out.getTransport(), slice.page->columns[column].Items(slice.begin, slice.end));
  }
  Field(2, TType::T_STRING, out);
  out.writeBinary(NullBitmap(batch.slices, column, rows));
  out.writeFieldStop();
  out.writeFieldStop();
}

void WriteRowSet(const Operation::Batch& batch, TProtocol& out) {
  size_t rows = 0;
  for (const PageSlice& slice : batch.slices) rows += slice.end - slice.begin;
  Field(1, TType::T_I64, out);
  out.writeI64(static_cast<int64_t>(batch.first_row));
  // The rows of the protocol's first versions, which are required still.
  Field(2, TType::T_LIST, out);
  out.writeListBegin(TType::T_STRUCT, 0);
  Field(3, TType::T_LIST, out);
  out.writeListBegin(TType::T_STRUCT, batch.columns.size());
  for (size_t column = 0; column < batch.columns.size(); ++column) {
    WriteColumn(batch, column, rows, out);
  }
  out.writeFieldStop();
}

}  // namespace

void WriteFetchReply(const hs2::Status& status, const std::optional<Operation::Batch>& batch,
                     TProtocol& out) {
  Field(0, TType::T_STRUCT, out);
  Field(1, TType::T_STRUCT, out);
  status.write(&out);
  if (batch) {
    // hasMoreRows, which Hive never sets: clients stop at an empty batch.
    Field(2, TType::T_BOOL, out);
    out.writeBool(false);
    Field(3, TType::T_STRUCT, out);
    WriteRowSet(*batch, out);
  }
  out.writeFieldStop();
  out.writeFieldStop();
}

}  // namespace skep::server
