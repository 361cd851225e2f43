#include "result.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "arrow_stream.h"
#include "interrupts.h"
#include "values.h"

namespace skep::python {
namespace {

// A second reader would get only what the first has left, and take that for the whole.
void Claim(std::atomic<int64_t>& reader, int64_t number) {
  int64_t first = 0;
  if (reader.compare_exchange_strong(first, number) || first == number) return;
  throw Error(ErrorCode::kSemantic, "The result has been read already")
      .Remedy("Run the statement again, or keep the table that to_arrow() gives.");
}

nb::object Columns(const Result& result) {
  const std::optional<Schema>& columns = result.stream->columns();
  if (!columns) return nb::none();
  nb::list described;
  for (const Field& column : *columns) {
    described.append(nb::make_tuple(MessageOf(column.name), MessageOf(column.type.ToString())));
  }
  return described;
}

nb::list NextRows(Result& result) {
  Claim(*result.reader, 1);
  std::vector<std::vector<Value>> columns;
  {
    const nb::gil_scoped_release released;
    columns = result.stream->NextValues(CheckSignals);
  }
  try {
    return RowsOf(columns, result.stream->columns().value_or(Schema()));
  } catch (...) {
    result.stream->Close();
    throw;
  }
}

// Some libraries take a stream only to see its schema, so it is the first batch that claims the
// rows.
nb::capsule Export(Result& result) {
  return ExportStream(result.stream->ArrowSchema(), [stream = result.stream, reader = result.reader,
                                                     number = ++result.last_reader] {
    Claim(*reader, number);
    return stream->NextBatch(CheckSignals);
  });
}

nb::list TakeWarnings(Result& result) {
  nb::list messages;
  for (const std::string& message : result.stream->TakeWarnings())
    messages.append(MessageOf(message));
  return messages;
}

}  // namespace

void BindResult(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def("columns", Columns)
      .def("changed_rows", [](const Result& result) { return result.stream->changed_rows(); })
      .def("take_warnings", TakeWarnings)
      .def("next_rows", NextRows)
      .def("schema",
           [](const Result& result) { return ExportSchema(*result.stream->ArrowSchema()); })
      .def("stream", Export)
      .def("raise_failure", [](const Result& result) { result.stream->ThrowIfFailed(); })
      .def(
          "close", [](Result& result) { result.stream->Close(); },
          nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace skep::python
