/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weights file format: an SeWeightsHeader, then a struct of layers and float arrays that is
 * read in place. All values are little-endian. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr uint32_t SE_WEIGHTS_MAGIC = 0x4e4e4553; /* "SENN" */
constexpr uint32_t SE_WEIGHTS_VERSION = 1;

/* A layer's input and output counts are multiples of the widest vector's lane count. */
constexpr int SE_NN_SIZE_MULTIPLE = 16;

typedef struct {
  alignas (64) uint32_t magic;
  uint32_t version;
  uint32_t layout_hash; /* identifies the names, order and shapes of the tensors that follow */
} SeWeightsHeader;

/* The stored form of a layer with 8-bit weights. Input i is quantised to
 * x * inverse_scale[i] + zero_point[i], and output o is its integer dot product times
 * output_scale[o], plus bias[o]. weight_sums[o] is the sum of that output's weights. */
#define SE_NN_LAYER(input_count, output_count)                                                     \
  struct {                                                                                         \
    static_assert ((input_count) % SE_NN_SIZE_MULTIPLE == 0,                                       \
                   "a layer's input count must be a multiple of 16");                              \
    static_assert ((output_count) % SE_NN_SIZE_MULTIPLE == 0,                                      \
                   "a layer's output count must be a multiple of 16");                             \
    float inverse_scale[input_count], zero_point[input_count];                                     \
    int8_t weights[(input_count) / 4][output_count][4];                                            \
    int32_t weight_sums[output_count];                                                             \
    float output_scale[output_count], bias[output_count];                                          \
  }

/* The header's fields as separate bytes. Unlike array elements, the members of a constexpr struct
 * are constant expressions, so this type lets static_assert inspect an #embed. */
typedef struct {
  uint8_t magic0, magic1, magic2, magic3;
  uint8_t version0, version1, version2, version3;
  uint8_t hash0, hash1, hash2, hash3;
} SeEmbeddedHeader;

#define SE_EMBEDDED_HEADER_SIZE 12
#define SE_JOIN_BYTES(header, field)                                                               \
  ((header).field##0 | (header).field##1 << 8 | (header).field##2 << 16 |                          \
   (uint32_t)(header).field##3 << 24)

/* Fails the build unless `header`, the SeEmbeddedHeader of the file `name`, is valid. */
#define SE_ASSERT_EMBEDDED_HEADER(header, name, layout_hash)                                       \
  static_assert (SE_JOIN_BYTES (header, magic) == SE_WEIGHTS_MAGIC,                                \
                 name " does not start with the magic number SENN");                               \
  static_assert (SE_JOIN_BYTES (header, version) == SE_WEIGHTS_VERSION,                            \
                 name " has a format version other than SE_WEIGHTS_VERSION");                      \
  static_assert (SE_JOIN_BYTES (header, hash) == (layout_hash),                                    \
                 name " has a layout hash other than " #layout_hash ": export it again")

/* Checks a file of `size` bytes at run time. On failure, sets `error` to a static string. */
bool se_validate_weights_file (const SeWeightsHeader *file, size_t size, uint32_t expected_hash,
                               size_t expected_size, const char **error);
