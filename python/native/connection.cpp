#include "connection.h"

#include <arrow/record_batch.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrow_stream.h"
#include "common/properties.h"
#include "interchange/batch_snapshot.h"
#include "interrupts.h"
#include "result.h"
#include "session/setting_checks.h"
#include "values.h"

namespace skep::python {
namespace {

constexpr int64_t kStreamBytesInMemory = int64_t{64} << 20;

void Connect(Connection* self, std::string warehouse, std::string metastore,
             const Properties& settings, Properties variables) {
  SessionOptions options{.warehouse = std::move(warehouse),
                         .metastore = std::move(metastore),
                         .variables = std::move(variables)};
  for (const auto& [key, value] : settings) options.settings.Set(key, value);
  for (const auto& [key, value] : settings) CheckSetting(key, options.settings);
  const nb::gil_scoped_release released;
  new (self) Connection{Client::Open(std::move(options))};
}

Result Execute(const Connection& connection, std::string text, nb::handle parameter_sets,
               const Properties& overlay, bool autocommit) {
  auto runs = std::make_shared<std::vector<sql::Parameters>>();
  for (const nb::handle parameters : parameter_sets) runs->push_back(ParametersOf(parameters));
  const auto work = [text = std::move(text), runs, overlay, autocommit](Session& session,
                                                                        ResultSink& sink) {
    if (runs->empty()) return sink.Changed(0);
    const std::string statement =
        IsTrue(overlay, "hive.variable.substitute", true) ? session.Substitute(text) : text;
    try {
      const auto traits = [&] { return session.TraitsOf(statement, runs->front()); };
      if (runs->size() > 1 && traits().returns_rows) {
        throw Error(ErrorCode::kSemantic, "executemany cannot run a statement that returns rows");
      }
      if (!autocommit && !session.InTransaction() && traits().changes_rows) {
        session.Execute("BEGIN", sink);
      }
      session.Execute(statement, *runs, sink, overlay);
    } catch (const Error& error) {
      const std::string described = DescribeFailure(error, statement);
      throw Error(error.code(), "{}", described.substr(described.find("] ") + 2));
    }
  };
  return Result(connection.Run(work, overlay));
}

// Returns the names of the columns. Data that is in memory anyway is not copied to a file.
std::vector<std::string> Register(const Connection& connection, const std::string& name,
                                  const nb::capsule& capsule, bool is_in_memory) {
  const std::shared_ptr<arrow::RecordBatchReader> stream = ImportStream(capsule);
  const Schema schema = FromArrowSchema(*stream->schema());
  if (schema.empty()) throw Error(ErrorCode::kSemantic, "The Arrow data has no columns");
  BatchSpool spool(connection.client->spill_folder(),
                   is_in_memory ? INT64_MAX : kStreamBytesInMemory);
  std::shared_ptr<const Snapshot> rows;
  {
    const nb::gil_scoped_release released;
    while (auto batch = ReadNext(*stream)) {
      spool.Add(std::move(batch));
      CheckSignals();
    }
    rows = SnapshotOfBatches(schema, spool.Finish());
  }
  connection.Run([&](Session& session, ResultSink&) { session.Register(name, rows); });
  std::vector<std::string> names;
  for (const Field& column : schema) names.push_back(column.name);
  return names;
}

}  // namespace

std::shared_ptr<ResultStream> Connection::Run(Client::Work work, const Properties& overlay) const {
  const nb::gil_scoped_release released;
  return client->Start(std::move(work), CheckSignals, overlay);
}

void BindConnection(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Connection>(module, "Connection")
      .def("__init__", Connect)
      .def("execute", Execute)
      .def("register", Register)
      .def("unregister",
           [](const Connection& self, const std::string& name) {
             self.Run([&](Session& session, ResultSink&) { session.Register(name, nullptr); });
           })
      .def("in_transaction", [](const Connection& self) { return self.client->in_transaction(); })
      .def(
          "cancel", [](const Connection& self) { self.client->Cancel(); }, Released())
      .def("close", [](const Connection& self) { self.client->Close(); }, Released());
}

}  // namespace skep::python
