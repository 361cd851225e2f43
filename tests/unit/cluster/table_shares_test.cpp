#include "cluster/table_shares.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "tables/file_piece.h"

namespace skep::cluster {
namespace {

TEST(TableShares, EachSectionIsReadOnceAndInOrder) {
  EXPECT_TRUE(rc::check([](const std::vector<std::vector<uint16_t>>& section_bytes) {
    ListedFiles files;
    std::vector<std::vector<Section>> sections;
    std::vector<std::pair<size_t, size_t>> expected;
    for (const std::vector<uint16_t>& sizes : section_bytes) {
      FileStatus& file = files.splits.emplace_back().file;
      file.path = std::to_string(sections.size());
      sections.emplace_back();
      for (const uint16_t bytes : sizes) {
        expected.emplace_back(sections.size() - 1, sections.back().size());
        sections.back().push_back({.bytes = bytes});
        file.size += bytes;
      }
    }
    std::vector<std::pair<size_t, size_t>> read;
    for (const ListedFiles& share : DivideByBytes(files, *rc::gen::inRange<size_t>(1, 200))) {
      for (const Split& split : share.splits) {
        const size_t file = std::stoul(split.file.path);
        const auto* piece = dynamic_cast<const FilePiece*>(split.deleted.get());
        const auto [first, end] =
            (piece != nullptr ? *piece : FilePiece(0, 1, nullptr)).Among(sections[file]);
        for (size_t section = first; section < end; ++section) read.emplace_back(file, section);
      }
    }
    RC_ASSERT(read == expected);
  }));
}

}  // namespace
}  // namespace skep::cluster
