#pragma once

#include <memory>
#include <vector>

#include "engine/survey.h"
#include "tables/listed_files.h"

// Listing a table once for all tasks, and dividing its files among them.
namespace skep::cluster {

// While the result lives, all that is listed of a table of the plan is one state of it.
std::vector<std::unique_ptr<DirectoryLock>> HoldTablesStill(const plan::Node& plan);

ListedFiles FilesOf(const plan::Scan& scan, std::vector<Split> splits);
// The same scan, of a slot.
plan::NodePtr ScanOfSlot(const plan::Node& scan, size_t slot);

int64_t BytesOf(const ListedFiles& files);

// Runs of the files, in order and about even in bytes. A large file may be in several, by pieces.
std::vector<ListedFiles> DivideByBytes(const ListedFiles& files, size_t tasks);
// Rows whose hashes agree modulo `buckets`, which divides each file's count, get the same task.
std::vector<ListedFiles> DivideByBuckets(const ListedFiles& files, int32_t buckets, size_t tasks);

}  // namespace skep::cluster
