#include "platform/mapped_file.h"

#include "platform/hints.h"

namespace onnxfold {

std::shared_ptr<const MappedFile> MappedFile::Borrow(std::string_view bytes) {
  std::shared_ptr<MappedFile> file(new MappedFile);
  file->bytes_ = bytes;
  return file;
}

void MappedFile::Evict(int64_t offset, int64_t length) const {
  if (mapped_) DropMappedPages({bytes_.data() + offset, static_cast<size_t>(length)});
}

}  // namespace onnxfold
