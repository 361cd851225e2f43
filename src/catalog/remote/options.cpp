#include "catalog/remote/options.h"

#include "common/duration_setting.h"
#include "common/error.h"
#include "common/identity.h"
#include "common/process_variables.h"
#include "fs/file_system.h"
#include "types/number_text.h"

namespace skep::remote {
namespace {

using namespace std::chrono_literals;

constexpr int kDefaultPort = 9083;

// Since Hive 3 each setting has a second name, without "hive.", which wins.
std::string Key(const Settings& settings, std::string_view name) {
  const std::string key = fmt::format("metastore.{}", name);
  return settings.Find(key) ? key : "hive." + key;
}

std::string Text(const Settings& settings, std::string_view name) {
  return std::string(Trim(settings.GetString(Key(settings, name), "")));
}

std::chrono::milliseconds Time(const Settings& settings, std::string_view name,
                               std::chrono::milliseconds fallback) {
  const std::string text = Text(settings, name);
  if (text == "0" || text == "0s" || text == "0ms") return 0ms;
  return DurationSetting(settings, Key(settings, name), fallback, 1s);
}

void ReadAddress(std::string_view uri, rpc::Endpoint& endpoint) {
  constexpr std::string_view kScheme = "thrift://";
  std::string_view host = uri.substr(uri.starts_with(kScheme) ? kScheme.size() : 0);
  if (host.ends_with('/')) host.remove_suffix(1);
  std::optional<uint16_t> port = kDefaultPort;
  if (const size_t colon = host.rfind(':');
      colon != std::string_view::npos && !host.ends_with(']')) {
    const int64_t number = ParseInteger(host.substr(colon + 1)).value_or(0);
    port = number > 0 && std::in_range<uint16_t>(number) ? std::optional<uint16_t>(number)
                                                         : std::nullopt;
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  // It is not shown, as it may hold a password.
  if (!port || host.empty() || host.find_first_of("@/?") != std::string_view::npos) {
    throw Error(ErrorCode::kInvalidSetting,
                "Each address of the metastore must have the form thrift://HOST:PORT");
  }
  endpoint.host = host;
  endpoint.port = *port;
}

std::string TrustedCertificates(const Settings& settings) {
  const std::string path =
      settings.GetString("skep.metastore.certificates", Text(settings, "truststore.path"));
  if (path.empty() ||
      ReadWholeFile(NormalizePath(path)).find("-BEGIN CERTIFICATE-") != std::string::npos) {
    return path;
  }
  throw Error(ErrorCode::kUnsupported, "The trust store {} is not a PEM file", path)
      .Remedy("keytool -list -rfc makes one of it, for skep.metastore.certificates to name.");
}

void RefuseOtherModes(const Settings& settings) {
  const std::pair<std::string_view, std::string_view> only_values[] = {
      {"catalog.default", "hive"},
      {"client.transport.mode", "binary"},
      {"client.thrift.transport.mode", "binary"},
      {"thrift.compact.protocol.enabled", "false"},
      {"service.discovery.mode", ""}};
  for (const auto& [name, supported] : only_values) {
    const std::string value = Text(settings, name);
    if (value.empty() || EqualsIgnoreCase(value, supported)) continue;
    throw Error(ErrorCode::kUnsupported, "{}={} is not supported", Key(settings, name), value);
  }
}

rpc::Endpoint ReadTransport(const Settings& settings) {
  const auto is_on = [&](std::string_view name) {
    return settings.GetBool(Key(settings, name), false);
  };
  rpc::Endpoint endpoint{.tls = is_on("use.SSL"),
                         .framed = is_on("thrift.framed.transport.enabled"),
                         .timeout = Time(settings, "client.socket.timeout", 600s)};
  if (endpoint.tls) endpoint.trusted_certificates = TrustedCertificates(settings);
  if (EqualsIgnoreCase(Text(settings, "client.auth.mode"), "PLAIN")) {
    endpoint.user = Text(settings, "client.plain.username");
    if (endpoint.user.empty()) endpoint.user = ProcessUserName();
    endpoint.password = settings.GetString("skep.metastore.password", "");
  } else if (is_on("sasl.enabled")) {
    endpoint.kerberos_principal = Text(settings, "client.kerberos.principal");
    if (endpoint.kerberos_principal.empty()) {
      endpoint.kerberos_principal = Text(settings, "kerberos.principal");
    }
    if (endpoint.kerberos_principal.empty()) {
      throw Error(ErrorCode::kInvalidSetting, "{} needs hive.metastore.kerberos.principal",
                  Key(settings, "sasl.enabled"));
    }
  }
  return endpoint;
}

}  // namespace

Options ReadOptions(std::string_view uris, const Settings& settings) {
  RefuseOtherModes(settings);
  const auto count = [&](std::string_view name, int64_t fallback) {
    return std::max<int64_t>(settings.GetInt(Key(settings, name), fallback), 1);
  };
  Options options{.rounds = count("connect.retries", 3),
                  .pause = Time(settings, "client.connect.retry.delay", 1s),
                  .late_calls = DurationSetting(settings, "skep.metastore.recovery.wait", 10s, 1s),
                  .batch = static_cast<size_t>(count("batch.retrieve.max", 300))};
  const rpc::Endpoint transport = ReadTransport(settings);
  for (const std::string_view uri : SplitAt(uris, ',')) {
    ReadAddress(Trim(uri), options.endpoints.emplace_back(transport));
  }
  if (transport.user.empty() && transport.kerberos_principal.empty() &&
      settings.GetBool(Key(settings, "execute.setugi"), true)) {
    const auto named = NonEmptyVariable("HADOOP_USER_NAME");
    options.user = named ? *named : ProcessUserName();
  }
  return options;
}

}  // namespace skep::remote
