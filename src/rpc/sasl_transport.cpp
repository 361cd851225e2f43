#include "rpc/sasl_transport.h"

#include <algorithm>
#include <array>
#include <boost/endian/buffers.hpp>

#include "common/error.h"

namespace skep::rpc {
namespace {

using apache::thrift::transport::TTransport;

enum class Status : uint8_t { kStart = kSaslStart, kOk, kBad, kError, kComplete };

// A Kerberos ticket with many groups comes to 64 KiB.
constexpr uint32_t kMostHandshakeBytes = 128 << 10;
constexpr uint8_t kTlsAlert = 0x15;
constexpr size_t kFrameBytes = size_t{1} << 20;

uint32_t ReadLength(TTransport& wire) {
  boost::endian::big_uint32_buf_t length{};
  wire.readAll(length.data(), sizeof length);
  return length.value();
}

void WriteFrame(TTransport& wire, std::string_view bytes) {
  const boost::endian::big_uint32_buf_t length(bytes.size());
  wire.write(length.data(), sizeof length);
  WriteBytes(wire, bytes);
}

void Send(TTransport& wire, Status status, std::string_view payload) {
  const auto byte = static_cast<uint8_t>(status);
  wire.write(&byte, 1);
  WriteFrame(wire, payload);
  wire.flush();
}

struct Message {
  Status status;
  std::string payload;
};

Message Receive(TTransport& wire) {
  uint8_t byte = 0;
  wire.readAll(&byte, 1);
  const auto status = static_cast<Status>(byte);
  if (byte == kTlsAlert) {
    throw apache::thrift::transport::TTransportException("the other side answered in TLS");
  }
  if (status < Status::kStart || status > Status::kComplete) {
    throw Error(ErrorCode::kPermissionDenied, "The other side does not speak SASL");
  }
  const uint32_t size = ReadLength(wire);
  if (size > kMostHandshakeBytes) {
    throw Error(ErrorCode::kPermissionDenied, "A SASL message exceeds the limit of {} bytes",
                kMostHandshakeBytes);
  }
  std::string payload(size, '\0');
  wire.readAll(reinterpret_cast<uint8_t*>(payload.data()), size);
  if (status == Status::kBad || status == Status::kError) {
    throw Error(ErrorCode::kPermissionDenied, "The other side refused: {}", payload);
  }
  return {status, std::move(payload)};
}

}  // namespace

std::shared_ptr<SaslTransport> SaslTransport::Connect(TransportPtr wire, Sasl client) {
  std::string answer = client.Step("");
  Send(*wire, Status::kStart, client.mechanism());
  while (true) {
    Send(*wire, client.complete() ? Status::kComplete : Status::kOk, answer);
    const Message message = Receive(*wire);
    if (!client.complete()) answer = client.Step(message.payload);
    if (message.status == Status::kComplete) break;
  }
  if (!client.complete()) {
    throw Error(ErrorCode::kPermissionDenied, "The server has not proved who it is");
  }
  return std::make_shared<SaslTransport>(std::move(wire), std::move(client));
}

std::shared_ptr<SaslTransport> SaslTransport::Accept(
    TransportPtr wire, const std::function<Sasl(std::string_view mechanism)>& server_for) {
  try {
    const std::string mechanism = Receive(*wire).payload;
    // Read before any refusal: closing a socket with unread data would lose the refusal's text.
    std::string message = Receive(*wire).payload;
    Sasl server = server_for(mechanism);
    while (true) {
      const std::string challenge = server.Step(message);
      Send(*wire, server.complete() ? Status::kComplete : Status::kOk, challenge);
      if (server.complete()) return std::make_shared<SaslTransport>(wire, std::move(server));
      message = Receive(*wire).payload;
    }
  } catch (const Error& error) {
    Send(*wire, Status::kBad, error.what());
    throw;
  }
}

SaslTransport::SaslTransport(TransportPtr wire, Sasl complete)
    : TVirtualTransport(Unlimited()),
      wire_(std::move(wire)),
      sasl_(std::move(complete)),
      seal_limit_(sasl_.SealLimit()) {}

uint32_t SaslTransport::read(uint8_t* out, uint32_t size) {
  if (seal_limit_ == 0) {
    while (left_in_frame_ == 0) left_in_frame_ = ReadLength(*wire_);
    const uint32_t count = wire_->read(out, std::min(size, left_in_frame_));
    left_in_frame_ -= count;
    return count;
  }
  while (unsealed_.empty()) {
    std::array<char, 16 << 10> sealed;
    const uint32_t count = wire_->read(reinterpret_cast<uint8_t*>(sealed.data()), sealed.size());
    if (count == 0) return 0;
    unsealed_ = sasl_.Unseal({sealed.data(), count});
  }
  const size_t count = unsealed_.copy(reinterpret_cast<char*>(out), size);
  unsealed_.remove_prefix(count);
  return count;
}

void SaslTransport::write(const uint8_t* data, uint32_t size) {
  for (std::string_view rest(reinterpret_cast<const char*>(data), size); !rest.empty();) {
    const std::string_view piece = rest.substr(0, seal_limit_ > 0 ? seal_limit_ : kFrameBytes);
    if (seal_limit_ > 0) {
      WriteBytes(*wire_, sasl_.Seal(piece));
    } else {
      WriteFrame(*wire_, piece);
    }
    rest.remove_prefix(piece.size());
  }
}

}  // namespace skep::rpc
