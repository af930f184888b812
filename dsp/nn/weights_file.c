/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "nn/weights_file.h"

bool
se_validate_weights_file (const SeWeightsHeader *file, size_t size, uint32_t expected_hash,
                          size_t expected_size, const char **error)
{
  if (size < sizeof *file || file->magic != SE_WEIGHTS_MAGIC)
    *error = "The weights file does not start with a header that has the magic number SENN.";
  else if (file->version != SE_WEIGHTS_VERSION)
    *error = "The weights file has a format version that this build does not support.";
  else if (file->layout_hash != expected_hash)
    *error = "The weights file's layout hash differs from that of the compiled network.";
  else if (size != expected_size)
    *error = "The weights file's size differs from that of the compiled network's layout.";
  else
    return true;
  return false;
}
