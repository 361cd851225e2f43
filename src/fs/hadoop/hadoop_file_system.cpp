#include "fs/hadoop/hadoop_file_system.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "common/process_settings.h"
#include "fs/read_ahead.h"
#include "jvm/peer.h"

namespace skep {
namespace {

// The bridge's Storage for the process's settings as they are now.
jvm::Peer Client() {
  struct Current {
    std::mutex mutex;
    std::shared_ptr<const Settings> settings;
    Properties passed;
    std::optional<jvm::Peer> client;
  };
  // Never destroyed, as threads that read ahead may outlive main.
  static Current& current = *new Current;
  const std::shared_ptr<const Settings> settings = ProcessSettings();
  const std::scoped_lock lock(current.mutex);
  if (settings == current.settings) return *current.client;
  Properties passed = settings->all();
  std::erase_if(passed, [](const auto& setting) { return setting.first.starts_with("skep."); });
  const jvm::Peer bridge = jvm::Peer::Bridge();
  if (!current.client || passed != current.passed) {
    current.client = bridge.Make("storage", jvm::Request().PutProperties(passed).bytes());
    current.passed = std::move(passed);
  }
  current.settings = settings;
  return *current.client;
}

template <typename Body>
auto Attempt(std::string_view action, std::string_view path, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    const bool is_java = error.code() == ErrorCode::kJavaFailed;
    throw Error(is_java ? ErrorCode::kStorage : error.code(), "Cannot {} {}: {}", action, path,
                error.what());
  }
}

jvm::Request PathRequest(std::string_view path) {
  jvm::Request request;
  // Hadoop would take hdfs://name for the user's home folder.
  request.PutText(ParentPath(path).empty() ? fmt::format("{}/", path) : std::string(path));
  return request;
}

jvm::Reply CallOn(std::string_view path, const char* method, std::string_view action) {
  return Attempt(action, path, [&] { return Client().Call(method, PathRequest(path).bytes()); });
}

FileStatus ReadStatus(std::string path, jvm::Reply& reply) {
  return {.path = std::move(path),
          .size = reply.Get<int64_t>(),
          .modified_millis = reply.Get<int64_t>(),
          .is_directory = reply.Get<bool>(),
          .generation = reply.Get<uint64_t>()};
}

// Its scheme and authority.
std::string RootOf(std::string_view uri) {
  return std::string(uri.substr(0, uri.find('/', SchemeOf(uri).size() + 3)));
}

std::string ConfiguredRoot() {
  const std::string uri = ProcessSettings()->GetString("fs.defaultFS", "");
  const bool has_variables = uri.find("${") != std::string::npos;
  return has_variables ? RootOf(Client().Call("defaultFileSystem").GetText()) : RootOf(Trim(uri));
}

// A stream, with the client that must outlive it.
struct Stream {
  Stream(std::string_view path, const char* method)
      : client(Client()), file(client.Make(method, PathRequest(path).bytes())) {}

  jvm::Peer client;
  jvm::Peer file;
};

class HadoopInput final : public InputFile {
 public:
  explicit HadoopInput(std::string_view path)
      : path_(path), stream_(path, "open"), size_(stream_.file.Call("size").Get<int64_t>()) {}

  const std::string& path() const override { return path_; }
  int64_t size() const override { return size_; }

  void ReadAt(int64_t offset, std::span<char> out) const override {
    if (offset < 0 || offset > size_ || std::cmp_greater(out.size(), size_ - offset)) {
      throw Error(ErrorCode::kCorruptFile, "Cannot read {} bytes at offset {} of {}, which has {}",
                  out.size(), offset, path_, size_);
    }
    // A Java buffer's size is an int.
    constexpr size_t kLargestRead = size_t{1} << 30;
    for (size_t done = 0; done < out.size(); done += kLargestRead) {
      const auto piece = out.subspan(done, std::min(kLargestRead, out.size() - done));
      Attempt("read", path_,
              [&] { stream_.file.Fill("read", offset + static_cast<int64_t>(done), piece); });
    }
  }

 private:
  std::string path_;
  Stream stream_;
  int64_t size_;
};

class HadoopOutput final : public OutputFile {
 public:
  explicit HadoopOutput(std::string_view path) : path_(path), stream_(path, "create") {}

  const std::string& path() const override { return path_; }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const size_t taken = std::min(bytes.size(), kBufferBytes - buffer_.size());
      buffer_ += bytes.substr(0, taken);
      bytes.remove_prefix(taken);
      if (buffer_.size() == kBufferBytes) Send("append");
    }
  }

  void Close() override {
    if (!buffer_.empty()) Send("append");
    Send("close");
  }

 private:
  static constexpr size_t kBufferBytes = size_t{64} << 10;

  void Send(const char* method) {
    Attempt("write", path_, [&] { stream_.file.Call(method, buffer_); });
    buffer_.clear();
  }

  std::string path_;
  Stream stream_;
  std::string buffer_;
};

class Hadoop final : public FileSystem {
 public:
  std::optional<FileStatus> Stat(std::string_view path) override {
    jvm::Reply reply = CallOn(path, "stat", "look up");
    if (!reply.Get<bool>()) return std::nullopt;
    return ReadStatus(std::string(path), reply);
  }

  std::vector<FileStatus> List(std::string_view directory) override {
    jvm::Reply reply = CallOn(directory, "list", "list");
    std::vector<FileStatus> entries(reply.GetCount());
    for (FileStatus& entry : entries)
      entry = ReadStatus(JoinPath(directory, reply.GetText()), reply);
    std::ranges::sort(entries, {}, &FileStatus::path);
    return entries;
  }

  std::shared_ptr<const InputFile> Open(std::string_view path) override {
    return WithReadAhead(
        Attempt("open", path, [&] { return std::make_shared<HadoopInput>(path); }));
  }

  std::unique_ptr<OutputFile> Create(std::string_view path) override {
    return Attempt("create", path, [&] { return std::make_unique<HadoopOutput>(path); });
  }

  void CreateDirectories(std::string_view path) override {
    CallOn(path, "createDirectories", "create the directory");
  }

  bool RenameIfAbsent(std::string_view from, std::string_view to) override {
    return Attempt(fmt::format("rename {} to", from), to, [&] {
      return Client().Call("renameIfAbsent", PathRequest(from).PutText(to).bytes()).Get<bool>();
    });
  }

  void Remove(std::string_view path) override { CallOn(path, "remove", "remove"); }
  void RemoveIfEmpty(std::string_view path) override { CallOn(path, "removeIfEmpty", "remove"); }

  bool Link(std::string_view /*from*/, std::string_view /*to*/) override { return false; }
  std::unique_ptr<DirectoryLock> Lock(std::string_view /*directory*/, bool /*wait*/) override {
    return nullptr;
  }
  std::unique_ptr<DirectoryLock> LockShared(std::string_view /*directory*/) override {
    return nullptr;
  }

  bool IsRemote() const override { return true; }

  // Those with a NameNode behind them. Of the other clients, Hadoop promises nothing.
  bool RenamesAtomically(std::string_view path) const override {
    constexpr std::array<std::string_view, 3> kAtomic = {"hdfs", "webhdfs", "swebhdfs"};
    std::string scheme(SchemeOf(path));
    if (scheme == "viewfs") scheme = CallOn(path, "mountedScheme", "look up").GetText();
    return std::ranges::count(kAtomic, scheme) > 0;
  }
};

}  // namespace

FileSystem& HadoopFileSystem() {
  static Hadoop hadoop;
  return hadoop;
}

bool IsTrashEnabled(std::string_view path) {
  return CallOn(path, "isTrashEnabled", "look up the trash for").Get<bool>();
}

void MoveToTrash(std::string_view path, std::string_view origin) {
  Attempt("move to the trash", path,
          [&] { Client().Call("moveToTrash", PathRequest(path).PutText(origin).bytes()); });
}

std::string DefaultRoot(std::string_view scheme) {
  // The site's files may be on the class path alone.
  std::string root = ConfiguredRoot();
  if (root.empty()) root = RootOf(Client().Call("defaultFileSystem").GetText());
  if (SchemeOf(root) != scheme) {
    throw Error(ErrorCode::kInvalidSetting, "An {}: path needs a host, as fs.defaultFS is {}",
                scheme, root)
        .Remedy("Set HADOOP_CONF_DIR to the folder of core-site.xml, or set fs.defaultFS.");
  }
  return root;
}

std::string OnDefaultFileSystem(std::string_view written) {
  if (written.empty() || !SchemeOf(written).empty()) return std::string(written);
  const std::string root = ConfiguredRoot();
  if (SchemeOf(root).empty() || SchemeOf(root) == "file") return std::string(written);
  if (!written.starts_with('/')) {
    throw Error(ErrorCode::kSemantic, "The path {} is relative, and fs.defaultFS is {}", written,
                root)
        .Remedy("Begin it with / for that file system, or with file:/ for the local one.");
  }
  return root + std::string(written);
}

}  // namespace skep
